"""The README's chart: a bar for each server, for each operation."""

from collections.abc import Mapping
from xml.sax.saxutils import escape

_WIDTH, _LABELS, _ROW, _BAR = 760, 230, 26, 18
_STYLE = """
text { font: 14px system-ui, sans-serif; fill: #1b2030 } .head { font-weight: 600 }
.page { fill: #fff } .other { fill: #9aa3b5 } .ours { fill: #3451d6 }
@media (prefers-color-scheme: dark) {
  text { fill: #e4e8f2 } .page { fill: #0d1117 } .other { fill: #5d667a } .ours { fill: #8098ff }
}
"""


def draw(rates: Mapping[str, Mapping[str, float]]) -> str:
    """`rates` has requests a second, by operation and then by server."""
    scale = (_WIDTH - _LABELS - 70) / max(rate for servers in rates.values() for rate in servers.values())
    shapes, y = [], 0
    for operation, servers in rates.items():
        y += _ROW + 6
        shapes.append(f'<text class="head" x="12" y="{y}">{escape(operation)} requests a second</text>')
        for server, rate in servers.items():
            y += _ROW
            style, width = "ours" if server.startswith("Ringside") else "other", round(rate * scale)
            shapes += [
                f'<text x="12" y="{y}">{escape(server)}</text>',
                f'<rect class="{style}" x="{_LABELS}" y="{y - 14}" width="{width}" height="{_BAR}" rx="2"/>',
                f'<text x="{_LABELS + width + 8}" y="{y}">{rate:,.0f}</text>',
            ]
    size = f'width="{_WIDTH}" height="{y + 18}"'
    head = [f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img">', f"<style>{_STYLE}</style>"]
    return "\n".join([*head, f'<rect class="page" {size}/>', *shapes, "</svg>\n"])
