"""What makes a page hard to use in a narrow window."""

PHONE = {"width": 390, "height": 800}

_EXAMINE = """() => {
    const faults = [];
    const blame = (element, what) => faults.push(`${what}: ${element.outerHTML.slice(0, 140)}`);
    if (document.documentElement.scrollWidth > innerWidth) faults.push("the page is wider than the window");
    const scrolls = (element) => element && (
        /auto|scroll/.test(getComputedStyle(element).overflowX) || scrolls(element.parentElement));
    for (const element of document.querySelectorAll("main *:not(svg *, option, .visually-hidden)")) {
        if (!element.checkVisibility() || getComputedStyle(element).display === "contents") continue;
        const { left, right, width, height } = element.getBoundingClientRect();
        const text = [...element.childNodes].map((node) => node.data ?? "").join("").trim();
        const isField = element.matches("input:not([type=checkbox], [type=radio]), select, textarea");
        const isButton = element.matches("button, .button");
        if (!text && !isField && !isButton) continue;
        const isOutside = left < -1 || right > innerWidth + 1;
        const mayScroll = scrolls(element.parentElement) && !element.matches(".end .button");
        if (isOutside && !mayScroll) blame(element, "out of reach");

        const letter = parseFloat(getComputedStyle(element).fontSize);
        const lines = document.createRange();
        lines.selectNodeContents(element);
        const isCut = element.scrollWidth > element.clientWidth + 1;
        const isColumn = lines.getBoundingClientRect().height > 4 * letter && height > width;
        const isSliver = isField ? width < 44 : text && width < 5 * letter && (isCut || isColumn);
        if (isSliver) blame(element, "squeezed");
    }
    return faults.slice(0, 5).map((fault) => `${location.pathname}${location.search} ${fault}`);
}"""


def phone_faults(page):
    """A table may scroll sideways, but a row's buttons must be in view without that."""
    return page.evaluate(_EXAMINE)
