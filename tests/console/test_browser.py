from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from qwarden import water

expect = pytest.importorskip("playwright.sync_api", reason="needs Playwright").expect
expect.set_options(timeout=60_000)


@pytest.fixture
def visit(browser):
    """Opens a tab. The test fails if a tab has an error in a script, opens a dialog, or asks another host."""
    context, faults = browser.new_context(viewport={"width": 1400, "height": 800}), []

    def visit(url):
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("request", lambda request: request.url.removeprefix("blob:").startswith(url) or faults.append(request))
        page.goto(url)
        expect(page.locator("#standing")).to_contain_text("up to")
        page.get_by_label("You are").fill("night shift")
        return page

    yield visit
    context.close()
    assert not faults


def choose(page, name, reason):
    page.locator("#query").fill(name)
    page.keyboard.press("Enter")
    page.keyboard.type(reason)


def test_a_mark_reroutes_and_survives_a_reload_and_a_kill(visit, serve, files):
    arguments = (files[0], "--zones", files[1], "--source", "A", "--destination", "C")
    server, url = serve(*arguments)
    page = visit(url)
    expect(page.locator("#stops")).to_have_text("A → B → C")
    drawn, box = page.locator("path.route").get_attribute("d"), page.locator("#map").bounding_box()
    page.locator("#map").click(position={"x": box["width"] / 2, "y": box["height"] * 0.65})
    expect(page.locator("#selected")).to_have_text("B")
    page.get_by_label("Reason").fill("<b>Low</b> chlorine")
    page.get_by_role("button", name="Dangerous").click()

    def check():
        expect(page.locator("#stops")).to_contain_text("A → D → <script>document.title")
        expect(page.locator("#marks")).to_contain_text("B dangerous<b>Low</b> chlorine")
        expect(page.locator("path.route")).not_to_have_attribute("d", drawn)
        assert page.title() == "qwarden console" and not page.locator("body script, body img, body b").count()

    check()
    page.reload()
    check()
    server.kill()
    expect(page.get_by_role("alert")).to_contain_text("may be out of date")
    serve(*arguments, port=urlsplit(url).port)
    page.reload()
    check()

    page.get_by_label("Replay").press("Home")
    expect(page.locator("#moment")).to_contain_text("Window 1 of 1")
    expect(page.locator("#stops")).to_have_text("A → B → C")
    page.get_by_label("Replay").press("End")
    check()
    with page.expect_download(timeout=60_000) as download:
        page.get_by_role("button", name="Export").click()
    assert download.value.suggested_filename == "plan.zip"
    page.get_by_role("button", name="Undo entry 1").click()
    expect(page.locator("#stops")).to_have_text("A → B → C")


def test_two_tabs_that_mark_at_once_lose_nothing(visit, serve, files):
    _, url = serve(files[0], "--zones", files[1])
    tabs = [visit(url), visit(url)]
    for tab, name in zip(tabs, ("<script>", "B"), strict=True):
        choose(tab, name, "Works")
    moment = tabs[0].evaluate("Date.now() + 500")
    for tab in tabs:
        tab.evaluate(
            "at => { setTimeout(() => document.querySelector('button.dangerous').click(), at - Date.now()) }", moment
        )
    for tab in tabs:
        expect(tab.locator("#marks li")).to_have_count(2)
        expect(tab.locator("#log")).to_contain_text("Dangerous: <script>")
        assert not tab.locator("body script, body img").count()


def test_a_pipe_is_marked_by_keyboard_and_its_hydraulics_follow(visit, serve, tmp_path):
    network = Path(find_spec("wntr").origin).parent / "library" / "networks" / "Net3.inp"
    _, url = serve(water.write_network_example(tmp_path, network).log, "--network", network)
    page = visit(url)

    def press(button):
        for _ in range(30):
            if button in page.evaluate(
                "document.activeElement.matches('button') ? document.activeElement.innerText : ''"
            ):
                return page.keyboard.press("Enter")
            page.keyboard.press("Tab" if button == "Dangerous" else "Shift+Tab")
        pytest.fail(f"The keyboard does not reach {button}.")

    choose(page, "225", "")
    press("Route to here")
    expect(page.locator("#route")).to_contain_text("River to 225")
    choose(page, "link:189", "Suspected contamination")
    press("Dangerous")
    expect(page.locator("#isolate li").first).to_contain_text("link:189: marked dangerous")
    expect(page.locator("#isolate li").first).to_contain_text("% of demand")
