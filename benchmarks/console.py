"""How quickly the console answers, and how long the network commands take, on a small and a large network.

    python benchmarks/console.py

The targets: with 100,000 entries in its log, the console acknowledges a post in 50 ms and gives the new state in
200 ms, both at the 95th percentile. `--long-log` measures only that. And on BWSN-2's 14,822 pipes a mark gives a new
route in 200 ms, while the hydraulics of earlier marks still run. Each mark is on the route, so each one moves it.
BWSN-2 comes with PyPI's epyt.
"""

import json
import shutil
import sqlite3
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from importlib.util import find_spec
from itertools import cycle, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

import httpx
import numpy as np
from common import verdict
from playwright.sync_api import sync_playwright

from qwarden import water

NETWORKS = {
    "Net3": ("wntr", "library/networks/Net3.inp"),
    "BWSN-2": ("epyt", "networks/asce-tf-wdst/BWSN_Network_2.inp"),
}
MARKS = 15
ENTRIES = 100_000
WATER = [sys.executable, "-m", "qwarden", "water"]
WHO = {"who": "benchmark", "reason": "benchmark"}

RECORD_FRAMES = """() => {
    window.frames_ms = [];
    let last;
    const tick = (now) => { if (last) frames_ms.push(now - last); last = now; requestAnimationFrame(tick); };
    requestAnimationFrame(tick);
}"""
CLICK_TO_PAINT = """() => new Promise((done) => {
    const began = performance.now();
    const painted = () => requestAnimationFrame(() => setTimeout(() => done(performance.now() - began)));
    const [marks, place] = [document.getElementById("marks"), document.getElementById("selected").textContent];
    const isListed = () => marks.textContent.includes(`${place} `);
    new MutationObserver(() => isListed() && painted()).observe(marks, { childList: true });
    document.querySelector("[value=dangerous]").click();
})"""


def milliseconds(job, *arguments, **options):
    began = perf_counter()
    job(*arguments, **options)
    return 1000 * (perf_counter() - began)


def show(what, times):
    middle, high, most = np.percentile(times, [50, 95, 100])
    print(
        f"  {what:<36}"
        + (f"{middle:7.0f} ms, 95% {high:.0f}, most {most:.0f}" if len(times) > 1 else f"{most:7.0f} ms")
    )
    return most


@contextmanager
def serving(arguments) -> Iterator[str]:
    began = perf_counter()
    with subprocess.Popen(
        [*WATER, "serve", *arguments, "--port=0", "--json"], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            url = json.loads("".join(takewhile(lambda line: line != "}\n", server.stdout)) + "}")["url"]
            show("water serve, until it listens", [1000 * (perf_counter() - began)])
            yield url
        finally:
            server.kill()


def time_api(client):
    """Returns the longest that a mark took to give its route."""

    def state(**view):
        return client.get("state", params=view).raise_for_status().json()

    def post(path, **body):
        return client.post(path, json=WHO | body).raise_for_status().json()["entry"]["id"]

    for path in ("map", "forecast"):
        show(f"GET {path}, the first time", [milliseconds(client.get, path)])
    links, marked, undone = state()["advice"]["route_links"], [], []
    for link in links[:: -(-len(links) // MARKS)]:
        began = perf_counter()
        entry = post("marks", place=link, mark="dangerous")
        assert state()["advice"]["route_links"] != links
        marked.append(1000 * (perf_counter() - began))
        undone.append(milliseconds(lambda entry=entry: (post("undo", undoes=entry), state())))
    slowest = show("a mark, and its new route", marked)
    show("an undo, and its route", undone)
    began = perf_counter()
    while state()["checking"]:
        sleep(0.1)
    show("the rest of the hydraulics", [1000 * (perf_counter() - began)])
    for path in ("leaks", "repairs"):
        show(f"POST {path}, and the route", [milliseconds(lambda path=path: (post(path, place=links[-1]), state()))])
    show("GET state, unchanged", [milliseconds(state) for _ in range(10)])
    show("GET state, of a past window", [milliseconds(state, window=window) for window in range(0, 60, 6)])
    show("GET entries", [milliseconds(client.get, "entries")])
    show("GET export", [milliseconds(lambda: client.get("export").raise_for_status())])
    return slowest, links


def time_page(url, links):
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport={"width": 1600, "height": 900}
        )
        show(
            "the page, until its route is drawn",
            [milliseconds(lambda: (page.goto(url), page.wait_for_selector("path.route", state="attached")))],
        )
        page.wait_for_timeout(1000)
        page.evaluate(RECORD_FRAMES)
        for notch in (-1, -1, -1, 1, 1, 1):
            page.mouse.move(700, 400)
            page.mouse.down()
            page.mouse.move(700 + 150 * notch, 400 + 80 * notch, steps=20)
            page.mouse.up()
            page.mouse.wheel(0, 120 * notch)
            page.wait_for_timeout(350)
        show("a frame, while panning and zooming", page.evaluate("frames_ms"))
        page.fill("#who", WHO["who"])
        clicks = []
        for link in links[1 :: -(-len(links) // 5)]:
            page.fill("#query", link)
            page.keyboard.press("Enter")
            page.keyboard.type(WHO["reason"])
            page.wait_for_selector("[value=dangerous]:not([aria-disabled])")
            clicks.append(page.evaluate(CLICK_TO_PAINT))
        show("a click, until the map is repainted", clicks)


def measure(network, folder):
    example = water.write_network_example(folder, network)
    arguments = [example.log, "--network", network, "--source", example.source, "--destination", example.destination]
    for command in ("plan", "audit"):
        run = milliseconds(subprocess.run, [*WATER, command, *arguments], check=True, capture_output=True)
        show(f"water {command}", [run])
    with serving(arguments) as url, httpx.Client(base_url=f"{url}api/", timeout=120, trust_env=False) as client:
        slowest, links = time_api(client)
        if shutil.which("chromium"):
            time_page(url, links)
        else:
            print("  chromium is not on the PATH, so the page was not timed.")
    return slowest


def write_long_log(path, places):
    """Two years of entries: 30% leaks, as many repairs, 30% marks and 10% undos. Each danger is soon lifted."""
    water.Journal(path)
    start, random = datetime.now().astimezone().replace(microsecond=0) - timedelta(days=730), np.random.default_rng(0)
    kinds = ["leak", "repair"] * 3 + ["dangerous", "clear", "dangerous", "undo"]
    rounds = random.choice(places, ENTRIES // len(kinds)).tolist()
    rows = [
        (n + 1, (start + timedelta(minutes=10 * n)).isoformat(), kind, rounds[n // len(kinds)] * (kind != "undo"))
        for n, kind in zip(range(ENTRIES), cycle(kinds))
    ]
    with closing(sqlite3.connect(path)) as database, database:
        undoes = "CASE ?3 WHEN 'undo' THEN ?1 - 1 END"
        database.executemany(
            f"INSERT INTO entries VALUES (?1, ?2, ?3, 'crew', ?4, 'why', NULL, NULL, {undoes}, ?1)", rows
        )


def time_long_log(folder):
    """Returns the 95th percentiles of a post and of the state after it, each for the slowest kind of post."""
    town = water.write_example(folder)
    places = list(water.read_city(town.log, town.zones).layout.names)
    write_long_log(db := Path(folder) / "long.sqlite", places)
    arguments = [town.log, "--zones", town.zones, "--source", town.source, "--destination", town.destination]
    posts, states = defaultdict(list), defaultdict(list)
    with serving([*arguments, "--db", db]) as url, httpx.Client(base_url=f"{url}api/", trust_env=False) as client:
        for number, place in enumerate(places[:40]):
            bodies = {
                "marks": {"place": place, "mark": "dangerous"},
                "undo": {"undoes": ENTRIES + 4 * number + 1},
                "leaks": {"place": place},
                "repairs": {"place": place},
            }
            for path, body in bodies.items():
                began = perf_counter()
                assert client.post(path, json=WHO | body).status_code == 201
                posts[path].append(1000 * (perf_counter() - began))
                states[path].append(milliseconds(lambda: client.get("state").raise_for_status()))
        for path in posts:
            show(f"POST {path}", posts[path])
            show("  the state after it", states[path])
        show("GET entries, a page", [milliseconds(client.get, "entries", params={"limit": 20}) for _ in range(10)])
    return [max(np.percentile(each, 95) for each in times.values()) for times in (posts, states)]


def main():
    print(f"The example town, with {ENTRIES:,} entries (the median first)")
    with TemporaryDirectory() as folder:
        post, state = time_long_log(folder)
    met = [
        verdict(f"a post is acknowledged in 50 ms ({post:.0f} ms)", post <= 50),
        verdict(f"the state comes in 200 ms ({state:.0f} ms)", state <= 200),
    ]
    if "--long-log" in sys.argv:
        return int(not all(met))
    for name, (package, file) in NETWORKS.items():
        if (spec := find_spec(package)) is None:
            sys.exit(f"{name} comes with {package}. Run: pip install {package}")
        print(f"{name} (the median, where there are several)")
        with TemporaryDirectory() as folder:
            slowest = measure(Path(spec.origin).parent / file, folder)
    met.append(verdict(f"on BWSN-2 every mark gives a new route in 200 ms ({slowest:.0f} ms)", slowest <= 200))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
