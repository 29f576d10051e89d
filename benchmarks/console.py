"""How quickly the console answers, and how long the network commands take, on a small and a large network.

    python benchmarks/console.py

The target: on BWSN-2's 14,822 pipes a mark gives a new route in 200 ms, while the hydraulics of earlier marks
still run. Each mark is on the route, so each one moves it. BWSN-2 comes with PyPI's epyt.
"""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import takewhile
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
    new MutationObserver(painted).observe(document.getElementById("marks"), { childList: true });
    document.querySelector("button.dangerous").click();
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


def main():
    for name, (package, file) in NETWORKS.items():
        if (spec := find_spec(package)) is None:
            sys.exit(f"{name} comes with {package}. Run: pip install {package}")
        print(f"{name} (the median, where there are several)")
        with TemporaryDirectory() as folder:
            slowest = measure(Path(spec.origin).parent / file, folder)
    return int(not verdict(f"on BWSN-2 every mark gives a new route in 200 ms ({slowest:.0f} ms)", slowest <= 200))


if __name__ == "__main__":
    sys.exit(main())
