"""What axe-core holds against a page."""

from axe_playwright_python.base import AXE_SCRIPT

# Only colours differ between the themes, so the second run is a short one.
_EXAMINE = """async (selector) => {
    const root = document.documentElement;
    const chosen = root.dataset.theme;
    const faults = [];
    for (const [theme, runOnly] of [["light"], ["dark", ["color-contrast", "link-in-text-block"]]]) {
        root.dataset.theme = theme;
        document.getAnimations().forEach((one) => one instanceof CSSTransition && one.finish());
        const options = { runOnly, resultTypes: ["violations"], preload: false };
        const { violations } = await axe.run(selector, options);
        for (const { id, impact, nodes } of violations) {
            if (impact !== "serious" && impact !== "critical") continue;
            for (const { html, failureSummary } of nodes.slice(0, 3)) {
                faults.push(`${location.pathname} (${theme}) ${id}: ${html.slice(0, 160)} ${failureSummary}`);
            }
        }
    }
    root.dataset.theme = chosen;
    return faults;
}"""


def serious_faults(page, selector="html"):
    """One line for each, in the light theme and in the dark."""
    if page.evaluate("typeof axe") == "undefined":
        page.evaluate(AXE_SCRIPT)
    return page.evaluate(_EXAMINE, selector)
