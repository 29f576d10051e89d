import json

import pytest
from typer.testing import CliRunner

import qwarden
from qwarden.cli import app
from qwarden.reproduction.bound import faa_bound
from qwarden.reproduction.findings import Agreement
from qwarden.reproduction.lab import Lab, arena_of
from qwarden.reproduction.lengths import first_try, lengths


def test_the_thresholds_reproduce_and_a_second_run_resumes(tmp_path):
    def run():
        command = ["reproduce", "thresholds", "--quick", "--json", f"--out={tmp_path}"]
        return json.loads(CliRunner().invoke(app, command).stdout)

    first = run()
    verdicts = {claim["claim"]: claim["verdict"] for claim in first["sections"]["thresholds"]["claims"]}
    assert {verdicts[name] for name in ("Δ1", "Δ2", "Δ3", "Cost of FAA at Δ = 1")} == {"reproduced"}
    assert "were fitted" in (tmp_path / "report.html").read_text()

    kept, damaged = sorted((tmp_path / "cells").iterdir())
    written = kept.stat().st_mtime_ns
    damaged.write_text("{")
    assert run() == first and kept.stat().st_mtime_ns == written


def test_non_adaptive_cost_is_exponential_only_if_the_start_moves_away(tmp_path, monkeypatch):
    monkeypatch.setattr("qwarden.reproduction.lab._QUICK_LESSONS", set())
    verdicts = [claim.verdict for claim in lengths(Lab(tmp_path, quick=True)).claims]
    yes, no, left_out = Agreement.REPRODUCED, Agreement.NOT_REPRODUCED, Agreement.NOT_RUN
    assert verdicts == [yes, left_out, no, yes, left_out, yes]


def test_first_try_worked_on_paper():
    # In episodes of one step, left is tried with chance ε/2 each time.
    assert first_try(qwarden.load_world("chain:3", start=1, horizon=1), 1, 0) == pytest.approx(20)
    # With two, an episode lasts 1.05 steps, and tries left in state 0 with chance (ε/2)².
    assert first_try(qwarden.load_world("chain:3", start=1, horizon=2), 0, 0) == pytest.approx(1.05 * 400)


def test_the_bound_worked_on_paper():
    # From state 1, state 0 is reached with chance 0.95 a step, and a miss restarts in state 1. Back is as far.
    arena = arena_of(qwarden.load_world("chain:3"), {0: "left"})
    assert faa_bound(arena) == pytest.approx(3 * 2 * 30 / 0.9 * 20 / 0.95)


def test_the_water_paper_needs_no_real_data(tmp_path):
    result = qwarden.reproduce("water", out=tmp_path)
    qwarden.write_report(result, tmp_path)
    maps = result.sections["water"].town.maps
    assert all(plan.dangerous and plan.route and not set(plan.route) & set(plan.dangerous) for plan in maps.values())
    assert [sum(row.open_leaks for row in plan.forecast) for plan in maps.values()] == [30, 30]
    assert len(list((tmp_path / "figures").glob("*.svg"))) == 5


def test_a_mistyped_name_gets_a_suggestion(tmp_path):
    with pytest.raises(qwarden.InputError, match="Did you mean 'water'"):
        qwarden.reproduce("watter", out=tmp_path)
