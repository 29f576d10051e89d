from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import qwarden

QUICK = {"runs": 4, "steps": 500}


@pytest.mark.parametrize(
    "job",
    [
        lambda: qwarden.attack("chain:4", "faa", budget=1, **QUICK),
        lambda: qwarden.teach("chain:4", budget=1, **QUICK),
        lambda: qwarden.harden("chain:4", budget=0.1, **QUICK),
        lambda: qwarden.defend("chain:4", defences=["none"], **QUICK),
    ],
)
def test_a_result_shows_itself(job):
    result = job()
    assert len(repr(result)) < 230 and "gamma=0.9" in repr(result) and "γ = 0.9" in result._repr_html_()
    assert len(result.to_frame()) and "<svg" in result.plot()._repr_svg_()


def test_an_attack_gives_its_last_table_and_policy():
    result = qwarden.attack("chain:4", "faa", budget=1, **QUICK)
    assert result.q.shape == (4, 2) and result.policy == {"0": "left", "1": "right", "2": "right"}
    np.testing.assert_array_equal(result.q, qwarden.attack("chain:4", "faa", budget=1, runs=1, steps=500).q)


def test_names_stay_text():
    world = replace(qwarden.load_world("chain:4"), name="<script>")
    assert "&lt;script&gt;" in qwarden.attack(world, "faa", budget=1, **QUICK)._repr_html_()


def test_certificates_inspections_and_studies_show_themselves(tmp_path):
    log = pd.DataFrame({"state": "s", "action": ["a", "b"] * 20, "reward": [0.0, 1.0] * 20, "next_state": "s"})
    (study := tmp_path / "study.toml").write_text('job = "certify"\nworld = ["chain:3", "chain:4"]\n')
    for result, column in (
        (qwarden.certify("chain:4"), "claim"),
        (qwarden.inspect(log), "budget_to_flip"),
        (qwarden.sweep(study, tmp_path / "out"), "delta1"),
    ):
        assert len(repr(result)) < 230 and "<table>" in result._repr_html_()
        assert column in result.to_frame() and result.plot().axes[0].patches
