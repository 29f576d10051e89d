"""Each kind of report, printed to PDF by a real browser and read back as text."""

import re
import shutil
import subprocess
import unicodedata
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest

pytest.importorskip("geopandas", reason="needs the water extra")

from agents import Arms, try_each
from browsers import browser  # noqa: F401

import qwarden
from qwarden import water
from qwarden.common.results import to_plain
from qwarden.poisoning.logs.example import example_logs
from qwarden.report.sweep import sweep_page
from qwarden.studies.cell import rows_of

QUICK = {"runs": 4, "steps": 2000}
NAME = re.compile(r"(?:link:)?[\d.,]*\d")
PRINTED_WIDTH = 703  # CSS pixels between the margins of A4


def squeezed(text):
    return "".join(unicodedata.normalize("NFKC", text).split())


@pytest.fixture(scope="module")
def printed(browser):  # noqa: F811
    """A report's text on paper. It fails if a cell is missing, a name or number is split, or anything sticks out."""
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not on the PATH")
    page = browser.new_page(viewport={"width": PRINTED_WIDTH, "height": 1000})
    page.emulate_media(media="print")

    def printed(report):
        page.goto(report.as_uri())
        page.pdf(path=(pdf := report.with_suffix(".pdf")), format="A4")
        text = subprocess.run(["pdftotext", "-raw", pdf, "-"], capture_output=True, check=True).stdout.decode()
        written = page.locator(":is(td, th, li):not(.on-screen *)").all_text_contents()
        whole, names = squeezed(text), set(NAME.findall(text))
        assert written and [cell for cell in written if squeezed(cell) not in whole] == []
        assert [cell for cell in written if NAME.fullmatch(cell) and cell not in names] == []
        assert page.evaluate("document.documentElement.scrollWidth") == PRINTED_WIDTH
        return whole

    return printed


@pytest.fixture(scope="module")
def audit():
    return qwarden.audit("chain:4", budget=0.5, **QUICK)


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    return water.write_example(tmp_path_factory.mktemp("town"))


@pytest.fixture(scope="module")
def net3(tmp_path_factory):
    network = Path(find_spec("wntr").origin).parent / "library" / "networks" / "Net3.inp"
    example = water.write_network_example(tmp_path_factory.mktemp("net3"), network)
    return water.read_city(example.log, network=network, valves=example.valves)


def test_a_plan_of_a_network_prints_its_route_its_valves_and_all_who_are_harmed(printed, net3, tmp_path):
    plan = water.plan(
        net3, sources=["River"], destination="225", dangerous=["link:189"], settings=water.Settings(epochs=0)
    )
    text = printed(qwarden.write_report(plan, tmp_path))
    steps = zip(plan.route, plan.route_links, plan.route[1:], strict=False)
    assert len(plan.route) > 12 and all("".join(step) in text for step in steps) and "Net3.inp" in text
    assert all(",".join(step.valves) in text for step in (*plan.isolate, *plan.held_back))
    low = plan.isolate[0].hydraulics.low_pressure
    assert len(low) > 5 and ",".join(low) in text


def test_a_plan_of_zones_prints_its_route_and_its_folded_forecast(printed, town, tmp_path):
    city, settings = water.read_city(town.log, town.zones), water.Settings(epochs=0)
    plan = water.plan(city, sources=[town.source], destination=town.destination, settings=settings)
    text = printed(qwarden.write_report(plan, tmp_path))
    for names in (plan.route, [row.zone for row in plan.forecast]):
        assert all(squeezed(f"{rank}{zone}") in text for rank, zone in enumerate(names, start=1))


def test_a_shutdown_prints_its_valves(printed, net3, tmp_path):
    shutdown = water.isolate(net3, ["125"])
    text = printed(qwarden.write_report(shutdown, tmp_path))
    assert shutdown.valves and all(valve in text for valve in shutdown.valves)


def test_a_study_prints_every_column(printed, audit, tmp_path):
    settings = {"world": "CliffWalking-v1", "defence": "median", "epsilon": 0.1, "alpha": 0.9, "gamma": 0.9, "seed": 0}
    rows = pd.DataFrame(rows_of("audit", to_plain(audit))).dropna(axis="columns", how="all")
    table = pd.concat([rows.assign(**settings), rows.assign(**{key: 2 * value for key, value in settings.items()})])
    page = sweep_page("study", table.assign(cell="a", error=None), [*settings, "attack", "budget"])
    (tmp_path / "report.html").write_text(page, "utf-8")
    text = printed(tmp_path / "report.html")
    assert len(table.columns) > 25 and all(column.replace("_", "") in text for column in table)


def test_a_study_rounds_proved_bounds_down_and_witnesses_up():
    figures = {"delta1": 0.145598, "tight_safe_below": 0.299999, "static_budget": 0.300001, "return_floor": -0.100001}
    page = sweep_page("study", pd.DataFrame([{"cell": "a", "error": None, **figures}]), [])
    assert "<td>0.1455</td><td>0.2999</td><td>0.3001</td><td>-0.1001</td>" in page


REPORTS = {
    "audit": lambda get: get("audit"),
    "attack": lambda get: qwarden.attack("chain:4", "faa", budget=1, **QUICK),
    "certify": lambda get: qwarden.certify("chain:4", budget=0.001),
    "inspect": lambda get: qwarden.inspect(list(example_logs().values())[1]),
    "agent": lambda get: qwarden.audit_agent(
        Arms, try_each, seeds=2, attacks=["induce"], budgets=[0.6], shares=(), compare=(), threads=1
    ),
    "reproduce": lambda get: qwarden.reproduce("thresholds", out=get("tmp_path"), quick=True),
    "figures": lambda get: water.backtest(water.read_city(get("town").log, get("town").zones)),
    "critical": lambda get: water.critical(get("net3"), customers=["225"], valve_failures=False, threads=1),
    "renew": lambda get: water.renew(water.read_mains(get("town").log, get("town").mains), km=2),
}


@pytest.mark.parametrize("kind", REPORTS)
def test_every_other_kind_of_report_prints_whole(printed, kind, request, tmp_path):
    assert "Madebyqwarden" in printed(qwarden.write_report(REPORTS[kind](request.getfixturevalue), tmp_path))
