import re

import pytest
from playwright.sync_api import expect

from tests.support.experiments import leftovers
from tests.support.waiting import wait_for

MARKUP = "<img src=x>"


def press_run(page, console_errors):
    """Another test may be running an experiment on the same cluster."""

    def accepted():
        expect(page.locator("#run")).to_be_enabled()
        with page.expect_response(lambda response: response.request.method == "POST") as answer:
            page.locator("#run").click()
        return answer.value.status != 409 and answer.value

    response = wait_for(accepted, 120, interval_s=0.5)
    console_errors[:] = [error for error in console_errors if "409" not in error]
    return response.json()


def test_pick_a_question_run_it_and_copy_its_code(cluster, sign_in, console_errors):
    page = sign_in(cluster, "/experiments/")
    expect(page.locator("#experiments > li")).to_have_count(10)
    page.get_by_role("link", name="Finding a key").click()
    expect(page.get_by_text("This one is computed")).to_be_visible()
    page.get_by_role("button", name="The longest way on 64 nodes").click()
    run = press_run(page, console_errors)

    expect(page.locator("#status")).to_contain_text("0 reaches 63 by +32, +16, +8, +4, +2, +1")
    expect(page).to_have_url(re.compile(rf"\?run={run['id']}$"))
    expect(page.locator(".figure-ring .hop")).to_have_count(6)
    expect(page.locator(".figure-lines canvas")).to_have_count(2)
    expect(page.locator(".figure-bars dd")).to_have_count(4)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy the code").click()
    expect(page.locator("#toasts")).to_have_text("Copied.")
    assert page.evaluate("navigator.clipboard.readText()") == run["code"]


@pytest.mark.long
def test_a_bad_setting_is_named_and_an_earlier_run_brings_back_its_settings(cluster, sign_in, console_errors):
    page = sign_in(cluster, "/experiments/lookups/")
    key, status = page.get_by_label("key", exact=True), page.locator("#status")
    page.get_by_role("button", name="Defaults").click()
    key.fill("16")
    press_run(page, console_errors)
    expect(key).to_have_accessible_description(re.compile("key must be from 0 to 15"))
    expect(key).to_be_focused()
    assert "400" in console_errors.pop()

    runs = {}
    for place in (3, 4):
        key.fill(str(place))
        runs[place] = press_run(page, console_errors)
        expect(status).to_contain_text(f"2 reaches {place}")
    page.get_by_role("link", name=f"Run {runs[3]['id']} ·").click()
    expect(status).to_contain_text("2 reaches 3")
    expect(key).to_have_value("3")
    page.go_back()
    expect(key).to_have_value("4")

    page.goto(f"{cluster.url}/experiments/counters/?run={runs[3]['id']}")
    expect(page.locator("#problem")).to_contain_text("has no run")


@pytest.mark.long
def test_a_run_shows_its_step_survives_a_reload_and_can_be_stopped(cluster, sign_in, console_errors):
    page = sign_in(cluster, "/experiments/visibility-timeout/")
    page.get_by_role("button", name="Defaults").click()
    run = press_run(page, console_errors)
    expect(page.locator("#status .badge")).to_have_text("Running")
    page.reload()
    expect(page.locator("#run")).to_be_disabled()
    expect(page.locator("#status .under-way")).to_be_visible()
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#status")).to_contain_text(f"Stopped by {cluster.username}")
    expect(page.locator("#run")).to_be_focused()
    expect(page.locator("#afterword")).to_be_hidden()
    assert leftovers(cluster, run) == []


@pytest.mark.long
def test_every_figure_keeps_text_as_text_and_fits_a_phone(cluster, sign_in):
    marked = {"value": MARKUP, "tone": "bad"}
    series = {MARKUP: [0, None], "other": [2, 1]}
    spans = [{"label": MARKUP, "start": 1, "end": end, "tone": None} for end in (4, 2, None)]
    figures = {
        "numbers": {"values": {MARKUP: marked, "unknown": None}},
        "table": {"columns": [MARKUP, "n"], "rows": [[MARKUP, marked], ["none", None]]},
        "bars": {"labels": [MARKUP, "b"], "series": series, "unit": "ms"},
        "lines": {"x": [1, 2], "series": series, "x_label": MARKUP, "y_label": MARKUP},
        "timeline": {"lanes": {MARKUP: spans, "idle": []}, "unit": "s"},
        "ring": {"places": 4, "path": [2]},
    }
    page = sign_in(cluster, "/experiments/lookups/")
    page.set_viewport_size({"width": 400, "height": 800})
    expect(page.locator("#bench")).to_be_visible()
    page.evaluate(
        """async (figures) => {
          const { drawFigure } = await import("/static/js/experiments/figures.js");
          const drawn = figures.map((figure) => drawFigure(figure, new AbortController().signal));
          document.getElementById("figures").replaceChildren(...drawn);
        }""",
        [{"kind": kind, "title": MARKUP, "note": MARKUP, **rest} for kind, rest in figures.items()],
    )
    expect(page.locator("#figures h3")).to_have_text([MARKUP] * 6)
    expect(page.locator("#figures canvas")).to_have_count(1)
    expect(page.locator("#figures img")).to_have_count(0)
    assert len({words.bounding_box()["y"] for words in page.locator(".span-lane .words").all()}) == 3
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
