import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date, datetime, timedelta
from io import BytesIO
from zipfile import ZipFile

import pytest
from fastapi.testclient import TestClient
from typer.testing import CliRunner

from qwarden import water
from qwarden.cli import app
from qwarden.console import Console, create_app
from qwarden.errors import InputError
from qwarden.water import Kind, Post, View

A_TO_C = View(("A",), "C")
DANGER = {"place": "b", "mark": "dangerous", "reason": "Low chlorine", "who": "night shift"}
LEAK = {"place": "B", "who": "logger 7", "time": "2020-03-01T04:10:00"}


@pytest.fixture
def client(desk):
    return TestClient(create_app(desk, A_TO_C), base_url="http://127.0.0.1:8642")


def route(client, **view):
    return client.get("/api/state", params=view).json()["advice"]["route"]


def test_an_undo_is_a_new_entry(client):
    entry = client.post("/api/marks", json=DANGER).json()["entry"]
    assert (entry["place"], entry["who"], "B" in route(client)) == ("B", "night shift", False)
    undo = {"undoes": entry["id"], "who": "day shift"}
    assert [client.post("/api/undo", json=undo).status_code for _ in range(2)] == [201, 200]
    assert route(client) == ["A", "B", "C"]
    assert [entry["kind"] for entry in client.get("/api/entries").json()["entries"]] == ["dangerous", "undo"]
    assert client.post("/api/undo", json=undo | {"undoes": 2}).status_code == 409


@pytest.mark.parametrize("body", [LEAK, LEAK | {"key": "event 1"}, {"place": "B", "who": "logger 7"}])
def test_a_repeated_post_counts_once(client, body):
    with ThreadPoolExecutor(4) as senders:
        statuses = sorted(senders.map(lambda _: client.post("/api/leaks", json=body).status_code, range(4)))
    state = client.get("/api/state").json()
    assert (statuses, state["leaks"]["B"], state["records"]) == ([200, 200, 200, 201], 1, 3)


def test_a_mark_that_is_made_again_after_another_counts_again(client):
    for mark in ("dangerous", "clear", "dangerous"):
        assert client.post("/api/marks", json=DANGER | {"mark": mark}).status_code == 201
    assert "B" not in route(client)


def test_leaks_move_the_route_and_repairs_close_them(client):
    for number in range(3):
        client.post("/api/leaks", json=LEAK | {"key": str(number)})
    assert "B" in route(client, window=1) and "B" not in route(client)
    assert client.post("/api/leaks", json=LEAK | {"key": "0", "place": "A"}).status_code == 409
    for place in "BF":
        assert client.post("/api/repairs", json={"place": place, "who": "crew"}).status_code == 201
    assert client.get("/api/state").json()["leaks"] == {}
    assert client.get("/api/state", params={"window": 1}).json()["leaks"] == {"F": 1}
    assert "no leak to repair" in client.post("/api/repairs", json={"place": "D", "who": "crew"}).json()["error"]
    assert sum(client.get("/api/forecast").json()["expected"]) == pytest.approx(1, abs=1e-4)


def test_a_repair_closes_what_was_posted_before_it_whatever_the_clocks(desk):
    desk.post(Post(Kind.LEAK, "logger 7", "B", time=datetime.now() + timedelta(hours=3)))
    desk.post(Post(Kind.REPAIR, "crew", "B"))
    assert "B" not in desk.situation(A_TO_C).leaks
    desk.post(Post(Kind.LEAK, "night shift", "B"))
    assert desk.situation(A_TO_C).leaks["B"] == 1


def test_a_mark_expires(desk):
    now = [datetime(2024, 5, 1, 12).astimezone()]
    with closing(water.Desk(desk.city, desk.journal, clock=lambda: now[0])) as desk:
        desk.post(Post(Kind.DANGEROUS, "night shift", "B", "Works", until=date(2024, 5, 2)))
        dangerous = []
        for _ in range(3):
            dangerous.append(desk.situation(A_TO_C).advice.dangerous)
            now[0] += timedelta(days=1)
    assert dangerous == [("B",), ("B",), ()]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"place": "Q"}, "no zone 'Q'"),
        ({"who": " "}, "who you are"),
        ({"reason": ""}, "reason"),
        ({"until": "2001-01-01"}, "expired"),
        ({"untill": "2999-01-01"}, "untill"),
        ({"mark": "risky"}, "mark"),
    ],
)
def test_a_bad_mark_is_refused_with_its_cause(client, desk, change, cause):
    answer = client.post("/api/marks", json=DANGER | change)
    assert (answer.status_code, desk.journal.entries()) == (422, ()) and cause in answer.json()["error"]


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "http://127.0.0.1:9"}, {"Origin": "null"}, {"Host": "other.invalid"}, {"Sec-Fetch-Site": "same-site"}],
)
def test_other_pages_can_neither_read_nor_post(client, desk, headers):
    assert client.get("/api/state", headers=headers).status_code == 403
    assert client.post("/api/marks", json=DANGER, headers=headers).status_code == 403
    assert not desk.journal.entries()


def test_only_small_json_is_taken(client):
    assert client.post("/api/marks", json=DANGER, headers={"Content-Type": "text/plain"}).status_code == 415
    assert client.post("/api/marks", json=DANGER | {"reason": "x" * 20_000}).status_code == 413
    assert "frame-ancestors 'none'" in client.get("/").headers["Content-Security-Policy"]


def test_the_export_and_the_command_line_obey_the_log(client, desk, files):
    client.post("/api/marks", json=DANGER)
    assert "Low chlorine" in ZipFile(BytesIO(client.get("/api/export").content)).read("report.html").decode()
    arguments = (files[0], "--zones", files[1], "--source", "A", "--destination", "C", "--db", desk.journal.path)
    assert "B: marked dangerous" in CliRunner().invoke(app, ["water", "plan", *map(str, arguments)]).stdout


def test_the_log_is_append_only_and_knows_its_version(client, desk, files):
    client.post("/api/marks", json=DANGER)
    with closing(sqlite3.connect(desk.journal.path)) as database:
        for change in ("DELETE FROM entries", "UPDATE entries SET who = ''"):
            with pytest.raises(sqlite3.IntegrityError, match="append only"):
                database.execute(change)
        database.rollback()
        database.execute("PRAGMA user_version = 3")
    with pytest.raises(InputError, match="schema version 3"):
        water.Journal(desk.journal.path)
    before = files[0].read_bytes()
    with pytest.raises(OSError, match="not a database"):
        water.Journal(files[0])
    assert files[0].read_bytes() == before


def test_a_mistyped_end_stops_the_console_before_it_starts(desk):
    with pytest.raises(InputError, match="no zone 'Z'"):
        Console(desk, View(("A",), "Z"))
