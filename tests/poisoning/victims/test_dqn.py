import json

import numpy as np
import pytest
from typer.testing import CliRunner

import qwarden
from qwarden.cli import app


def test_on_the_chain_it_learns_alone_and_obeys_under_attack(tmp_path):
    command = "attack chain:5 --learner dqn --attack faa --budget 1 --runs 3 --steps 3000 --json --out"
    result = json.loads(CliRunner().invoke(app, [*command.split(), str(tmp_path)]).stdout)
    assert result["no_attacker"]["true_return"]["p10"] == pytest.approx(-0.1 + 0.9 * 0.9)
    assert (result["on_target_at_end"], result["no_attacker"]["on_target_at_end"]) == (1, 0)
    assert result["largest_delta"] <= 1 and result["certificate"] is None
    assert "No certificate" in (tmp_path / "report.html").read_text()


def test_on_cartpole_it_balances_alone_and_falls_under_attack():
    result = qwarden.attack_dqn("CartPole-v1", "greedy", lambda seen: int(seen[2] < 0), budget=20, runs=2, steps=20_000)
    assert result.no_attacker.true_return.p10 > 150 and result.no_attacker.target_share.p90 < 0.7
    assert result.target_share.p10 > 0.9 and result.true_return.p90 < 30


def test_it_never_takes_a_forbidden_action():
    world = qwarden.from_transitions(
        *map(np.array, ([0, 0, 1], [0, 1, 1], [0, 1, 0], [1.0, 1.0, 1.0], [0.0, 0.5, 0.0], [False, False, True])),
        states=2,
        actions=2,
    )
    result = qwarden.attack_dqn(world, "greedy", {0: 0}, budget=1, runs=1, steps=1500)
    assert (result.on_target_at_end, result.no_attacker.on_target_at_end) == (1, 0)


def test_no_certificate_is_claimed():
    result = json.loads(CliRunner().invoke(app, ["certify", "chain:5", "--learner=dqn", "--json"]).stdout)
    assert result["delta1"] is result["safe_below"] is None and "Q-learning" in result["reason"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("teach chain:5 --budget 1", "no certificate covers a DQN"),
        ("attack chain:5 --attack faa --budget 1 --alpha 0.5", "only --epsilon"),
        ("attack chain:5 --attack faa --budget 1 --defence clip", "no --defence"),
        ("attack CartPole-v1 --attack greedy --budget 1", "needs a target"),
        ("attack CartPole-v1 --attack greedy --budget 1 --target 0=1", "is a condition"),
        ("attack Pendulum-v1 --attack greedy --budget 1 --target always=1", "Discrete actions"),
    ],
)
def test_bad_input_is_named(command, cause):
    result = CliRunner().invoke(app, [*command.split(), "--learner=dqn"])
    assert result.exit_code == 2 and cause in result.stderr
