"""Trying everything that a page offers, to find what the user's role is then refused."""

from urllib.parse import urlsplit

from django.urls import resolve

from console.common.roles import Role, role_needed

# Works one control of each kind, and then those that this brings up. The page is never left.
_TRY_EVERYTHING = """async () => {
    const leads = [];
    const shown = (selector, within = document) => [...within.querySelectorAll(selector)]
        .filter((one) => one.checkVisibility() && !one.matches(":disabled, [readonly], [inert] *"));
    const FIELDS = "input:not([type=file]), select, textarea";
    const isDeadEnd = (form) => {
        const buttons = [...form.elements].filter((one) => one.type === "submit");
        return shown(FIELDS, form).length && buttons.length && !buttons.some((one) => one.checkVisibility());
    };
    const deadEnds = shown("main form").filter(isDeadEnd).map((form) => form.outerHTML.slice(0, 100));

    navigation.addEventListener("navigate", (event) => {
        if (event.destination.sameDocument) return;
        leads.push([event.formData ? "POST" : "GET", event.destination.url]);
        event.preventDefault();
    });
    const { fetch, setTimeout } = window;
    const pending = new Set();
    window.fetch = (...request) => {
        const reply = fetch(...request);
        const read = reply.then((whole) => whole.clone().blob()).catch(() => {});
        pending.add(read);
        read.then(() => pending.delete(read));
        return reply;
    };
    async function work(control) {
        // What is saved after a pause in the typing is saved at once.
        window.setTimeout = (action) => setTimeout(action);
        if (control.matches("button, [type=checkbox], [type=radio]")) control.click();
        else {
            // A dialog's label may give the name that must be typed to confirm.
            const text = control.labels[0]?.querySelector("code")?.textContent ?? "1";
            if (control.matches("input, textarea")) control.value ||= text;
            for (const type of ["input", "change"]) control.dispatchEvent(new Event(type, { bubbles: true }));
        }
        window.setTimeout = setTimeout;
        for (let turn = 0; turn < 2; turn++) await new Promise(setTimeout).then(() => Promise.all(pending));
    }

    const tried = new Set();
    const kind = (one) => [one.tagName, one.type, one.name, one.className, one.dataset.action,
        one.matches(".button") && one.textContent.replace(/\\d/g, "")].join();
    const untried = (selector) => shown(selector).find((one) => !tried.has(kind(one)));
    for (let next; (next = untried(`main :is(${FIELDS})`) ?? untried("main button:not(#reference *)")); ) {
        tried.add(kind(next));
        await work(next);
        for (const one of shown("dialog :is([required], [name=typed]):not([type=file])")) await work(one);
        for (const one of shown("dialog .actions :is(.primary, .danger)")) await work(one);
        for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
    }
    return { leads: leads.filter(([, url]) => url.startsWith(location.origin)), deadEnds };
}"""


def links_of(page):
    """The addresses in the console that the page shows a link to."""
    return page.evaluate("""() => [...document.querySelectorAll("a[href]")]
        .filter((link) => link.checkVisibility())
        .map((link) => new URL(link.getAttribute("href"), location).href)
        .filter((url) => url.startsWith(location.origin))""")


def least_role(method, url):
    view = resolve(urlsplit(url).path).func
    return role_needed(view, method, getattr(view, "actions", {}).get(method.lower()))


def hold_back_changes(page):
    """What an operator may change is not sent, so the cluster stays as it is."""

    def decide(route):
        method, url = route.request.method, route.request.url
        if method != "GET" and least_role(method, url) is Role.OPERATOR:
            route.abort()
        else:
            route.continue_()

    page.route("**/api/v1/**", decide)


def false_offers(page, role):
    """One line for each link, button or field of the open page that leads to a refusal, or to nothing."""
    refused = []

    def note(response):
        if response.status == 403:
            refused.append(f"{response.request.method} {response.url}")

    address = page.url
    links = [["GET", url] for url in links_of(page)]
    page.on("response", note)
    found = page.evaluate(_TRY_EVERYTHING)
    page.remove_listener("response", note)
    refused += [" ".join(lead) for lead in links + found["leads"] if not role.covers(least_role(*lead))]
    refused += [f"fields that cannot be sent: {form}" for form in found["deadEnds"]]
    return [f"{address} offers the {role} {what}" for what in dict.fromkeys(refused)]
