"""The report, in headless Chromium."""

import pytest

pytestmark = pytest.mark.vendor
MARKUP = "</script><img src=x onerror=alert(1)>"


@pytest.fixture
def page(opdiff, open_page):
    opdiff(
        "test",
        "-t",
        opdiff.mutant("lstm_input_forget_ignored"),
        "--op",
        "lstm",
        "--cases",
        200,
        "-o",
        "runs/a",
    )
    opdiff(
        "test",
        "-t",
        opdiff.backend(f"raise ValueError({MARKUP!r})"),
        "--op",
        "gru",
        "--cases",
        2,
        "-o",
        "runs/b",
    )
    for label in MARKUP, "second":
        opdiff("bench", "run", "gru", "-t", opdiff.onnxruntime, "--label", label, "--processes", 2)
    opdiff("report", "runs", "-o", "report.html")
    return open_page("report.html")


def test_the_page_works_by_keyboard_in_both_themes_and_shows_text_as_text(page):
    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    dark = background()
    page.select_option("#theme", "light")
    assert background() != dark

    page.keyboard.press("Tab")
    page.focus("#search")
    page.keyboard.type("input_forget")
    assert page.locator("#matrix tbody tr").count() == 1
    for key in ["Tab"] * 5 + ["ArrowRight", "ArrowLeft", "End", "Enter"]:
        page.keyboard.press(key)
    details = page.locator("#details")
    for words in "silently wrong", "input_forget is ignored", "Expected", "Copy the bug report":
        assert words in details.inner_text()
    assert details.locator("svg").count() == 1
    page.keyboard.press("Escape")
    assert "silently wrong" in page.evaluate("document.activeElement.textContent")

    page.fill("#search", "")
    page.select_option("#state", "refused")
    page.get_by_role("button", name="refused").first.click()
    assert MARKUP in details.inner_text()
    assert page.locator("img").count() == 0
    assert page.locator("#history svg circle").count() == 2


def test_a_link_chooses_the_filters(page):
    linked = page.context.new_page()
    linked.goto(page.url + "#op=lstm&state=silently+wrong")
    assert linked.locator("#matrix tbody th").all_inner_texts() == ["lstm input_forget=1"]


def test_a_history_with_one_control_is_plotted_as_ratios(opdiff, open_page):
    opdiff("run", "gru", "-t", opdiff.onnxruntime, "-o", "runs")
    targets = ["-t", opdiff.onnxruntime, "--control", opdiff.onnxruntime]
    opdiff("bench", "run", "gru", *targets, "--processes", 2)
    opdiff("report", "runs", "-o", "report.html")
    plot = open_page("report.html").locator("#history")
    assert "over those of onnxruntime" in plot.text_content() and "0.00×" in plot.text_content()
