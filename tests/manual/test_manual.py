"""The README and docs/ hold together as one manual."""

import re
from functools import cache
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from console.cluster.fault_kinds import KINDS
from tests.manual import surface

ROOT = Path(__file__).parents[2]
README = ROOT / "README.md"
PAGES = [ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def anchors(page):
    """As GitHub makes them."""
    parts = tokens(page)
    headings = [parts[at + 1].content for at, part in enumerate(parts) if part.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each link or image that stays in the repository."""
    for token in tokens(page):
        for child in token.children or ():
            target = child.attrs.get("href") or child.attrs.get("src")
            if target and "://" not in target:
                path, _, anchor = target.partition("#")
                yield (page.parent / path).resolve() if path else page, anchor


def test_every_link_leads_somewhere():
    broken = [
        f"{page.name}: {file.name}#{anchor}"
        for page in (README, ROOT / "CHANGELOG.md", *PAGES)
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_every_path_that_is_named_exists():
    tops = "console|storeengine|frontend|tests|benchmarks|scripts|pytest_ringside"
    named = {path for page in PAGES for path in re.findall(rf"`((?:{tops})/[\w./-]*)`", page.read_text())}
    assert {path for path in named if not (ROOT / path).exists()} == set()


def test_the_readme_lists_every_page():
    assert set(PAGES) - {file for file, _ in links(README)} == set()


def test_every_image_is_shown():
    shown = {file for page in (README, *PAGES) for file, _ in links(page)}
    assert set((ROOT / "docs/images").iterdir()) - shown == set()


def test_the_settings_page_has_every_setting_and_no_other():
    described = set(re.findall(r"RINGSIDE_[A-Z_]+", (ROOT / "docs/reference/settings.md").read_text()))
    assert described == set(surface.settings())


@pytest.mark.parametrize("page", ["guides/faults.md", "reference/faults.md"])
def test_the_pages_on_faults_have_every_kind(page):
    text = (ROOT / "docs" / page).read_text()
    assert [kind for kind in KINDS if f"`{kind}`" not in text] == []


@pytest.mark.parametrize("kind", ["commands", "metrics"])
def test_the_manual_names_everything_of_a_kind(kind):
    manual = "".join(page.read_text() for page in PAGES)
    names = {re.match(r"(ringside[ _]\w+)?", line)[0] for line in getattr(surface, kind)()}
    assert {name for name in names if name not in manual} == set()
