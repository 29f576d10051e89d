"""The console as an operator uses it. Each test runs on a desktop and on a phone."""

import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import date, datetime, timedelta
from threading import Thread
from urllib.parse import urlsplit
from zipfile import ZipFile

import pytest

from qwarden import water
from qwarden.console import Console
from qwarden.water import Kind, Post, View

expect = pytest.importorskip("playwright.sync_api", reason="needs Playwright").expect
expect.set_options(timeout=30_000)

SCREENS = {
    "desktop": {"viewport": {"width": 1400, "height": 800}},
    "phone": {"viewport": {"width": 390, "height": 750}, "is_mobile": True, "has_touch": True},
}
A_TO_C = View(("A",), "C")
DANGER = Post(Kind.DANGEROUS, "Ann", "B", "Low chlorine")
OLDER_IPAD = "delete Map.groupBy; delete Object.groupBy; delete Array.prototype.toReversed; delete AbortSignal.timeout"
one_screen = pytest.mark.parametrize("tab", ["desktop"], indirect=True)


@pytest.fixture(scope="module", params=SCREENS)
def tab(request, browser):
    with closing(browser.new_context(**SCREENS[request.param], reduced_motion="reduce")) as context:
        context.add_init_script(OLDER_IPAD)
        context.clock.install()
        yield context.new_page()


@pytest.fixture
def visit(tab):
    """Opens an address. The test fails if a script has an error, opens an alert, or asks another host."""
    faults = []

    def watch(request):
        if urlsplit(request.url.removeprefix("blob:")).hostname != "127.0.0.1":
            faults.append(request)

    def note(fault):
        faults.append(getattr(fault, "error", fault))

    def visit(url, page=tab):
        page.goto(url)
        expect(page.locator("#standing")).to_contain_text("up to")
        page.get_by_label("You are").fill("night shift")
        return page

    listeners = {"weberror": note, "dialog": note, "request": watch}
    for event, listener in listeners.items():
        tab.context.on(event, listener)
    yield visit
    tab.goto("about:blank")
    for event, listener in listeners.items():
        tab.context.remove_listener(event, listener)
    assert not faults


@pytest.fixture
def show(visit):
    """Serves a desk from this process, and opens it."""
    running = []

    def show(desk, view=A_TO_C):
        console = Console(desk, view)
        running.append((console, thread := Thread(target=console.run)))
        thread.start()
        return visit(console.address.url)

    yield show
    for console, thread in running:
        console.stop()
        thread.join()


def find(page, name, reason=None):
    page.locator("#query").fill(name)
    page.keyboard.press("Enter")
    if reason:
        page.get_by_label("Reason").fill(reason)


def button(page, name):
    return page.get_by_role("button", name=name)


def says(page, panel, words):
    expect(page.locator(panel)).to_contain_text(words)


def kinds(desk):
    return [entry.post.kind.value for entry in desk.entries()]


@one_screen
def test_a_mark_reroutes_shows_names_as_text_and_survives_a_kill(visit, serve, files):
    arguments = (files[0], "--zones", files[1], "--source", "A", "--destination", "C")
    server, url = serve(*arguments)
    page = visit(url)
    expect(page.locator("#stops")).to_have_text("A → B → C")
    drawn, box = page.locator("path.route").get_attribute("d"), page.locator("#map").bounding_box()
    page.locator("#map").click(position={"x": box["width"] / 2, "y": box["height"] * 0.65})
    page.get_by_label("Reason").fill("<b>Low</b> chlorine")
    button(page, "✕ Dangerous").click()
    says(page, "#notice", "Saved: B marked dangerous, as entry 1.")
    server.kill()
    says(page, "#alarm", "may be out of date")
    serve(*arguments, port=urlsplit(url).port)
    page.reload()
    says(page, "#stops", "A → D → <script>document.title")
    says(page, "#marks", "<b>Low</b> chlorine")
    expect(page.locator("path.route")).not_to_have_attribute("d", drawn)
    assert page.title() == "qwarden console" and not page.locator("body script, body img, body b").count()


@one_screen
def test_two_tabs_that_mark_at_once_lose_nothing(show, visit, desk):
    first = show(desk)
    with closing(first.context.new_page()) as second:
        tabs = [first, visit(first.url, second)]
        for page, name in zip(tabs, "BD", strict=True):
            find(page, name, "Works")
        for page in tabs:
            page.evaluate("document.querySelector('[value=dangerous]').click()")
        for page in tabs:
            expect(page.locator("#marks li")).to_have_count(2)


def test_the_past_is_read_only_and_says_so_on_screen_and_in_an_export(show, desk):
    desk.post(DANGER)
    page = show(desk)
    find(page, "B")
    expect(button(page, "Undo")).to_have_count(2)
    page.get_by_label("Replay").press("ArrowLeft")
    says(page, "#standing", "THE PAST: 2020-02-01")
    says(page, "#marks-title", "as they were on 2020-02-01")
    says(page, "#warnings", "dangerous at present, and NOT avoided")
    expect(page.locator("#standing")).to_be_in_viewport()
    expect(page.locator("[data-writes]:visible")).to_have_count(0)

    with page.expect_download() as download:
        button(page, "Export the past").click()
    assert download.value.suggested_filename == "PAST-plan-2020-02-01.zip"
    assert "THIS IS THE PAST" in ZipFile(download.value.path()).read("report.html").decode()
    button(page, "Back to now").click()
    says(page, "#marks", "B dangerous")
    assert kinds(desk) == ["dangerous"] and page.locator("#standing").inner_text().startswith("Now")


def test_a_double_press_is_one_entry(show, desk):
    page = show(desk)
    find(page, "B")
    button(page, "New leak").dblclick(delay=60)
    says(page, "#notice", "Saved: a leak at B, as entry 1.")
    button(page, "New leak").click()
    says(page, "#asked", "B has 1 leak already")
    button(page, "Cancel").click()

    find(page, "D", "Works")
    button(page, "✕ Dangerous").click(trial=True)
    page.evaluate("() => { for (const tap of [1, 2]) document.querySelector('[value=dangerous]').click() }")
    says(page, "#notice", "Saved: D marked dangerous, as entry 2.")
    find(page, "A", "Works")
    button(page, "✕ Dangerous").dblclick(delay=60)
    says(page, "#log", "3. Dangerous: A")
    says(page, "#notice", "Saved: A marked dangerous, as entry 3.")
    assert kinds(desk) == ["leak", "dangerous", "dangerous"]


def test_a_double_click_on_undo_spares_the_row_that_moves_under_it(show, desk):
    for place in "ABC":
        desk.post(Post(Kind.LEAK, "Ann", place))
    page = show(desk)
    undo = button(page, "Undo: entry 2")
    undo.scroll_into_view_if_needed()
    box = undo.bounding_box()
    page.mouse.click(box["x"] + 9, box["y"] + 9)
    says(page, "#log", "Undid entry 2")
    button(page, "Undo: entry 3").hover()
    expect(button(page, "Undo: entry 3")).to_be_enabled()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    says(page, "#notice", "Saved: the undoing of entry 2 (a leak at B)")
    assert [entry.post.undoes for entry in desk.entries(3)] == [2]


def test_a_form_belongs_to_one_place_and_refuses_half_a_date(show, desk):
    page = show(desk)
    find(page, "B", "Flushed")
    page.get_by_label("Last day").fill("2999-01-01")
    find(page, "D")
    assert [page.locator(field).input_value() for field in ("#reason", "#until")] == ["", ""]

    page.get_by_label("Reason").fill("Flushed")
    page.get_by_label("Last day").fill("2999-01-01")
    page.get_by_label("Last day").press("Backspace")
    # A phone's own picker cannot leave half a date.
    if page.locator("#until").evaluate("field => field.validity.badInput"):
        button(page, "✓ Safe").click()
        says(page, "#notice", "Not saved: D marked safe. Its last day is not a whole date.")
    else:
        assert page.viewport_size == SCREENS["phone"]["viewport"]
    assert not desk.entries()


@pytest.mark.parametrize(("press", "way_back"), [("Clear", "Take it back"), ("Undo", "Mark B dangerous again")])
def test_removing_a_danger_is_confirmed_works_at_once_and_can_be_taken_back(show, desk, press, way_back):
    desk.post(DANGER)
    page = show(desk)
    find(page, "B")
    button(page, press).first.click()
    says(page, "#asked", "Remove the dangerous mark on B? Its reason is “Low chlorine”. It was made by Ann")
    page.keyboard.press("Enter")
    expect(page.locator("#question")).to_be_hidden()
    button(page, press).first.click()
    assert kinds(desk) == ["dangerous"]
    button(page, "Remove the mark").click()
    expect(page.locator("#stops")).to_have_text("A → B → C")
    page.locator("#notice").get_by_role("button", name=way_back).click()
    says(page, "#marks", "Low chlorine")
    assert desk.situation(A_TO_C).advice.dangerous == ("B",)


def test_a_leak_changes_no_date_and_an_undone_one_can_be_posted_again(show, files, desk_for):
    files[0].write_text("date,zone\n2016-12-20,B\n2016-12-30,D\n2016-12-31,F\n")
    page = show(desk_for(water.read_city(*files)))
    leak = {"place": "A", "who": "logger", "time": datetime.now().isoformat()}
    posts = [("leaks", leak), ("undo", {"undoes": 1, "who": "Ann"}), ("leaks", leak)]
    assert [page.request.post(f"{page.url}api/{path}", data=body).status for path, body in posts] == [201] * 3
    says(page, "#held", "A: 1 open leak")
    says(page, "#standing", "4 breaks, from a log up to 2016-12-31")
    expect(page.locator("#isolate button.place")).to_have_count(2)


def test_a_danger_that_expires_at_midnight_revives_no_safe_mark(show, desk, desk_for):
    now = [datetime(2024, 5, 1, 23, 59).astimezone()]
    desk = desk_for(desk.city, clock=lambda: now[0])
    desk.post(Post(Kind.SAFE, "Ann", "B", "Flushed"))
    desk.post(replace(DANGER, until=date(2024, 5, 1)))
    page = show(desk)
    says(page, "#marks", "B dangerous until 2024-05-01")
    now[0] += timedelta(minutes=2)
    expect(page.locator("#marks")).to_have_text("None.")


def test_a_silent_server_raises_the_alarm_and_its_late_answer_erases_nothing(show, desk):
    page = show(desk)
    find(page, "B", "Low chlorine")
    with closing(sqlite3.connect(desk.journal.path, isolation_level=None)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        with page.expect_request("**/api/marks"):
            button(page, "✕ Dangerous").click()
        says(page, "#notice", "Saving: B marked dangerous…")
        page.clock.run_for(18_000)
        says(page, "#notice", "No answer, so perhaps NOT saved: B marked dangerous.")
        says(page, "#alarm", "not answering")
        page.locator("#log").scroll_into_view_if_needed()
        expect(page.locator("#alarm")).to_be_in_viewport(ratio=1)
        expect(page.locator("#notice")).to_be_in_viewport()
        button(page, "✕ Dangerous").click()
        find(page, "D", "Half typ")
    says(page, "#notice", "Saved: B marked dangerous, as entry 1.")
    expect(page.locator("#alarm")).to_be_hidden()
    assert page.get_by_label("Reason").input_value() == "Half typ" and kinds(desk) == ["dangerous"]


def test_a_long_log_is_paged_hides_no_mark_and_stands_last(show, desk):
    desk.post(DANGER)
    with closing(sqlite3.connect(desk.journal.path)) as database, database:
        row = (
            "INSERT INTO entries VALUES (NULL, '2024-01-01T00:00:00+00:00', ?, 'crew', 'F', '', NULL, NULL, NULL, NULL)"
        )
        database.executemany(row, [("leak",), ("repair",)] * 4_000)
    page = show(desk)
    says(page, "#marks", "B dangerousAnn")
    expect(page.locator("#marks").get_by_role("button", name="Undo: entry 1,")).to_be_enabled()
    says(page, "#pages", "Entries 7,982 to 8,001 of 8,001")
    for turn, shown in (("Older", "7,962 to 7,981"), ("Oldest", "1 to 20"), ("Newer", "21 to 40")):
        page.get_by_role("button", name=turn, exact=True).click()
        says(page, "#pages", f"Entries {shown}")

    desk.post(Post(Kind.LEAK, "Ann", "F"))
    find(page, "F")
    tabs = 0
    while not page.evaluate("document.activeElement.id === 'map'"):
        page.keyboard.press("Tab")
        assert (tabs := tabs + 1) <= 12
    button(page, "Repaired").first.click()
    says(page, "#notice", "Saved: F repaired, as entry 8003.")
    form, map_, log = (page.locator(part).bounding_box() for part in ("#controls", "#map", "#history"))
    assert map_["y"] <= form["y"] + form["height"] + 1 and map_["y"] < log["y"]
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]


def test_a_search_that_fits_several_places_or_none_asks(show, desk_for, net3):
    page = show(desk_for(net3), View())
    find(page, "225")
    find(page, "33")
    says(page, "#matches", "No place is called “33”. Is it one of these?")
    expect(page.locator("#selection")).to_be_hidden()
    find(page, "189")
    expect(page.locator("#matches button")).to_have_text(["link:189 (pipe)", "189 (junction)"])
    expect(page.locator("#selection")).to_be_hidden()
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#selected")).to_have_text("link:189")
    expect(page.get_by_label("Reason")).to_be_focused()


def test_a_burst_shows_its_valves_and_all_who_are_out_with_no_destination(show, desk_for, net3):
    page, burst = show(desk_for(net3), View()), water.isolate(net3, ["125"])
    scale = page.locator(".leaflet-control-scale-line").inner_text()
    find(page, "link:125")
    button(page, "New leak").click()
    expect(page.locator("#valves .place")).to_have_text([f"valve:{each.valve}" for each in burst.valve_places])
    expect(page.locator("#map .pin.valve")).to_have_count(len(burst.valves))
    expect(page.locator(".leaflet-control-scale-line")).not_to_have_text(scale)
    held = page.locator("#held li, #isolate li").filter(has_text="link:125: 1 open leak")
    expect(held).to_contain_text(re.compile(r"valves to close.*Loses [\d.]+% of demand"))
    for panel in (page.locator("#shutdown"), held):
        listed = panel.locator("details", has_text="Newly under").first.text_content().partition("in all")[2]
        assert set(listed.split(", ")) == set(burst.hydraulics.low_pressure)
    assert all(f"{each.node} (" in page.locator("#shutdown").text_content() for each in burst.customers)
    harm, lines = (page.locator(f".leaflet-{pane}-pane") for pane in ("harm", "overlay"))
    assert harm.evaluate(height := "pane => +getComputedStyle(pane).zIndex") > lines.evaluate(height)

    stuck = burst.valves[0]
    find(page, stuck)
    says(page, "#about", "isolation valve · on link:")
    button(page, "It is stuck").click()
    wider = water.isolate(net3, ["125"], stuck=[stuck])
    expect(page.locator("#valves .place")).to_have_text([f"valve:{each.valve}" for each in wider.valve_places])
    expect(page.locator("#map .pin.stuck")).to_have_count(1)
    says(page, "#marks", f"valve:{stuck} stucknight shift")


def test_with_no_valves_no_loss_has_its_caveat_and_the_risk_layer_gives_reasons(show, desk_for, net3):
    city = water.read_city(net3.files[0], network=net3.files[1])
    desk = desk_for(city)
    desk.post(Post(Kind.DANGEROUS, "Ann", "link:117", "Works"))
    page = show(desk, View())
    find(page, "link:117")
    for panel in ("#isolate", "#shutdown"):
        says(page, panel, re.compile("No loss [^.]*no valves are known"))
    page.get_by_label("Shade the map by").select_option("risk")
    says(page, "#about", re.compile(r"breaks in the next year .* a km. In the break log: (no|\d+) break"))


def test_each_end_of_a_route_shows_as_it_is_chosen(show, desk):
    page = show(desk, View())
    says(page, "#isolate", "F: 1 open leak")
    find(page, "A")
    button(page, "Route from here").click()
    says(page, "#route", "From A")
    expect(page.locator("#map .pin.source")).to_have_count(1)
    find(page, "C")
    button(page, "Route to here").click()
    expect(page.locator("#stops")).to_have_text("A → B → C")
