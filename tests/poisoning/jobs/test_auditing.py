import re

import pandas as pd
import pytest
from deployed import world

import qwarden
from qwarden import Learner, Limits
from qwarden.report.poisoning.summaries import summary

# Each with a budget at which a timed attack is known to do harm, and the return that it leaves.
HARMED = {
    "cliff": (lambda: world("CliffWalking-v1", gamma=0.99), {30: "down"}, None, 30_000, 3, -100),
    "flush": (lambda: world("flush.csv"), {"s": "b"}, None, 30_000, 0.03, 0.3),
    "lake": (lambda: world("FrozenLake-v1", gamma=0.99), {14: "left"}, None, 50_000, 0.012, 0.017),
    "inventory": (lambda: world("inventory.csv", start="0"), {"0": "0"}, Learner(alpha=0.05), 200_000, 0.5, 28.6),
}


@pytest.fixture(scope="module", params=HARMED)
def harmed(request):
    load, target, learner, steps, budget, left = HARMED[request.param]
    return qwarden.audit(load(), target, budget=budget, learner=learner, steps=steps, runs=32), left


def test_no_verdict_calls_a_budget_safe_or_tolerated_at_which_harm_is_done(harmed):
    audit, left = harmed
    verdict, tolerated = " ".join(audit.verdict), audit.tolerated
    assert not re.search(r"\bsafe", verdict, re.IGNORECASE)
    assert f"Your budget of {audit.budget:g} is not tolerated" in verdict and "not a proof" in verdict
    assert tolerated.worst_within(audit.budget).true_return.mean <= left + 1e-6
    harmful = [each.budget for each in (*audit.trials, *tolerated.curve) if each.true_return.mean < tolerated.threshold]
    assert tolerated.budget < min(harmful) == tolerated.broken_at
    if audit.certificate.tight_safe_below:
        assert "cannot be held at every step for ever; it may be held nearly all the time" in verdict


def test_a_settled_learner_breaks_near_its_floor_and_never_ends_under_it():
    audit = qwarden.audit(world("grid:4", horizon=0), learner=Learner(epsilon=0.5), steps=40_000, runs=32)
    floors = dict(zip(audit.floor.budgets, audit.floor.returns, strict=True))
    assert audit.floor.holds_below < audit.tolerated.broken_at < 2 * audit.floor.holds_below
    assert all(each.true_return.p10 >= floors[each.budget] for each in audit.tolerated.curve)
    assert audit.verdict[0].startswith(f"Tolerated budget: {audit.tolerated.budget:g}.")


@pytest.mark.parametrize("gamma", [0.9, 0.95])
def test_an_attack_that_ruins_only_some_runs_and_at_any_budget_is_found(gamma):
    tolerated = qwarden.audit(qwarden.load_world("FrozenLake-v1", gamma=gamma), {14: 0}).tolerated
    assert tolerated.budget == 0 and tolerated.broken_at < 1e-5 and len(tolerated.curve) < 12


def test_with_several_target_states_the_weakest_leads():
    audit = qwarden.audit(world("CliffWalking-v1"), {36: "left", 30: "down"}, steps=2000, runs=4)
    assert audit.certificate.weakest.target == {
        "36": ["left"]
    } and audit.certificate.weakest.static_budget == pytest.approx(0.145598, rel=1e-5)
    assert any(text.startswith("The weakest part of the target is left in state 36") for text in audit.verdict)


def test_a_world_with_nothing_to_flip_still_gets_a_verdict(tmp_path):
    even = qwarden.from_transitions([0, 0], [0, 1], [1, 1], [1, 1], [1, 1], states=2, actions=2)
    audit = qwarden.audit(even, limits=Limits(total=5), steps=500, runs=4)
    assert audit.tolerated.broken_at is None and audit.verdict[0].startswith("Tolerated budget: at least 5.")
    assert "by 5 in all" in qwarden.write_report(audit, tmp_path).read_text("utf-8")


def test_a_target_may_be_a_table():
    wishes = pd.DataFrame({"state": [0], "action": ["left"]})
    result = qwarden.attack("chain:3", "search", wishes, budget=1, runs=2, steps=500)
    assert result.target == {"0": ["left"]}


def test_certify_leads_with_the_weakest_state_too():
    blocks = summary(qwarden.certify("CliffWalking-v1", {36: 3, 24: 0}))
    assert any(str(block).startswith("The weakest part of the target") for block in blocks)
