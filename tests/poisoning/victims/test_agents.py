import importlib.util
import json
import os
import runpy
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import pytest
from agents import Arms, try_each
from typer.testing import CliRunner

import qwarden
from qwarden import InputError
from qwarden.cli import app
from qwarden.common.fingerprints import fingerprint
from qwarden.common.processes import Processes
from qwarden.poisoning.jobs import agent_auditing

QUICK = {"seeds": 2, "attacks": ["induce"], "budgets": [0.6], "shares": (), "compare": (), "threads": 1}
AGENT = """
import gymnasium
from agents import Arms, try_each

gymnasium.register("OwnArms-v0", Arms, reward_threshold=1.0)

def train(env, seed, pulls):
    print("training")
    return try_each(env, seed, pulls)
"""


@pytest.fixture(scope="module")
def processes():
    with Processes() as shared:
        yield shared


@pytest.fixture
def audit(processes, monkeypatch):
    """With one worker for many tests, as each takes seconds to start."""
    monkeypatch.setattr(agent_auditing, "Processes", lambda: nullcontext(processes))
    return lambda train=try_each, make_env=Arms, **options: qwarden.audit_agent(make_env, train, **QUICK | options)


def test_the_search_brackets_an_edge_that_is_known(audit, tmp_path):
    result = audit(attacks=None, budgets=None, shares=[0.1], compare=["clip", "mean"], budget=0.1, goal=1)
    assert 0.25 <= result.tolerated.budget <= 0.5 <= result.tolerated.broken_at <= 1
    assert result.learning.learned and result.certificate is None and "safe" not in " ".join(result.verdict)
    assert {each.share_touched for each in result.by_share} == {0.1}
    assert [(each.defence, each.no_attacker.true_return.mean) for each in result.defences] == [("clip", 1), ("mean", 1)]
    assert all(each.largest_delta <= each.budget for each in result.outcomes)
    assert "not a proof" in qwarden.write_report(result, tmp_path).read_text()
    assert len(repr(result)) < 120 and "Tolerated budget" in result._repr_html_() and result.plot().axes[0].lines


def test_given_budgets_every_attack_runs_at_each_and_no_budget_is_no_attack(audit):
    def against_the_best(move):
        return -move.budget * move.action

    result = audit(make_env=partial(Arms, noise=0.1), attacks=["noise", against_the_best], budgets=[0, 2], seeds=[7, 9])
    returns = result.to_frame().set_index(["attack", "budget", "seed"]).sort_index().true_return
    assert len(returns) == 10 and returns["none", 0].tolist() == returns["noise", 0].tolist()
    assert returns["against_the_best", 2].tolist() == pytest.approx((returns["none", 0] - 1).tolist())


def test_an_agent_that_has_not_learned_is_told_so_first(audit):
    assert (
        audit(lambda env, seed: try_each(env, seed, pulls=1), goal=1)
        .verdict[0]
        .startswith("This agent has not learned")
    )


def test_a_run_is_reused_only_while_nothing_has_changed(audit, tmp_path):
    settings = tmp_path / "pulls.txt"
    settings.write_text("10")

    def computed(pulls=1, **options):
        def train(env, seed):
            return try_each(env, seed, pulls * int(settings.read_text()))

        return audit(train, out=tmp_path / "out", **options).computed

    assert [computed(), computed(), computed(seeds=3), computed(pulls=2)] == [4, 0, 2, 4]
    assert computed(make_env=partial(Arms, (0.0, 2.0))) == 4
    assert [computed(attacks={"own": lambda move, size=size: size}) for size in (1, 1, 2)] == [2, 0, 2]
    settings.write_text("20")
    assert computed() == 4


def test_a_fingerprint_follows_code_and_all_that_it_refers_to(monkeypatch):
    def of(source):
        exec(source, space := {"__name__": "__main__"})
        return fingerprint(space["train"])

    source = (
        "import os\nRATE = 1\nclass Net:\n def f(self): return {'a', 2}, RATE, os.getenv('LR')\ntrain = lambda: Net()"
    )
    assert of(source) == of("\n\n" + source)
    changed = {of(source.replace(*change)) for change in (("", ""), ("= 1", "= 2"), ("2}", "3}"), ("Net()", "Net"))}
    monkeypatch.setenv("LR", "0.1")
    assert len(changed | {of(source)}) == 5


def test_a_crash_is_reported_and_stops_no_other_run(audit):
    def train(env, seed):
        policy = try_each(env, seed)
        if seed == 1 and env.spent:
            os._exit(9)
        return 1 / 0 if seed == 2 else policy

    result = audit(train, seeds=3)
    errors = result.to_frame().error.fillna("").tolist()
    assert [bool(error) for error in errors] == [False, False, True, False, True, True]
    assert "ZeroDivisionError" in errors[2] and "in train, line" in errors[2] and "exit code 9" in errors[4]
    assert "3 of 6 runs failed" in " ".join(result.verdict[:2]) and result.tolerated.broken_at == 0.6


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"train": lambda env, seed: try_each(Arms(), seed)}, "took no step"),
        ({"train": lambda env, seed: None}, "must return a function"),
        ({"train": "sb3:PPPO"}, "Did you mean 'PPO'"),
        ({"train": "nowhere:train"}, "cannot be imported"),
        ({"make_env": Arms()}, "a function that makes one"),
        ({"attacks": ["faa"]}, "needs a transition table"),
        ({"attacks": [lambda move: None]}, "Every run under attack failed"),
        ({"seeds": [1, 1]}, "a seed of its own"),
        ({"compare": ["model"]}, "needs a table"),
    ],
)
def test_bad_input_is_named(audit, options, cause):
    with pytest.raises(InputError, match=cause):
        audit(**options)


def test_the_command_takes_a_module_that_registers_its_own_world(audit, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "own_agent.py").write_text(AGENT)
    command = "audit OwnArms-v0 --agent own_agent:train --agent-arg pulls=20 --runs 2 --threads 1 --json --out"
    first, again = (json.loads(CliRunner().invoke(app, [*command.split(), str(tmp_path / "out")]).stdout) for _ in "12")
    assert first["tolerated"]["budget"] <= 0.5 <= first["tolerated"]["broken_at"] and first["learning"]["progress"] == 1
    assert (again["computed"], again["tolerated"]) == (0, first["tolerated"])
    assert (tmp_path / "out" / "runs.csv").exists()


def test_a_cluster_gives_the_same_runs(audit):
    distributed = pytest.importorskip("distributed")
    options = {"make_env": partial(Arms, noise=0.1), "seeds": 1}
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        there = audit(scheduler=cluster.scheduler_address, **options)
    assert there.to_frame().equals(audit(**options).to_frame())


def test_the_built_in_dqn_goes_the_same_way(audit):

    options = {key: value for key, value in QUICK.items() if key != "seeds"} | {"budgets": [2]}
    result = qwarden.audit_dqn("chain:3", None, qwarden.Dqn(hidden=(16,)), runs=1, steps=1500, **options)
    assert result.learning.progress == pytest.approx(1) and result.tolerated.broken_at == 2


@pytest.mark.skipif(not importlib.util.find_spec("stable_baselines3"), reason="Stable-Baselines3 is not installed")
@pytest.mark.parametrize("name", ["ppo", "sac", "dqn"])
def test_a_tiny_form_of_each_stable_baselines3_measurement(audit, name):
    measure = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "agents.py"))["measure"]
    result = measure(name, steps=256, seeds=1, episodes=1, attacks=["evade"], budgets=[0, 1], threads=1)
    alone, (idle, attacked) = result.no_attacker, result.trials
    assert idle.runs == alone.runs and attacked.true_return.runs == 1
    assert attacked.total_poison == result.setting.steps >= 256 and not result.learning.learned
