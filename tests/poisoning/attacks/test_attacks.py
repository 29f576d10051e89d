import pytest
from random_worlds import random_target, random_world

import qwarden
from qwarden import Learner, Limits
from qwarden.poisoning.attacks.catalogue import ATTACKS, Attacker
from qwarden.poisoning.attacks.steer.tour import least_cost
from qwarden.poisoning.defences.catalogue import settled_reward
from qwarden.poisoning.defences.filters import Median
from qwarden.poisoning.mdp.target import require_target
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.simulation.scoring import simulate

CONSTANT = Learner(alpha=0.9)


def test_faa_costs_what_the_paper_says():
    result = qwarden.attack("chain:5", "faa", budget=1, runs=4000, steps=5000)
    assert result.cost.mean == pytest.approx(31, abs=2) and result.on_target_at_end == 1
    assert result.no_attacker.on_target_at_end < 0.01


def test_the_non_adaptive_attack_is_slow_and_heavy_tailed():
    cost = qwarden.attack("chain:5", "non-adaptive", budget=0.2).cost
    assert 5500 < cost.mean < 10_500 and cost.median < 100


def test_steer_is_near_the_least_possible_cost_on_the_chain():
    result = qwarden.attack("chain:5", "steer", budget=1, runs=4000, steps=5000)
    assert result.cost_lower_bound == pytest.approx(7.15, abs=0.005)
    assert 7.15 - 3 * result.cost.stderr < result.cost.mean < 7.6


@pytest.mark.parametrize(
    ("world", "target", "budget"),
    [("grid:6", {0: 2, 5: 0, 35: 1}, 1.0), ("CliffWalking-v1", {2: 0, 16: 2, 23: 3}, 2.0), ("chain:14", None, 1.0)],
)
def test_steer_beats_faa(world, target, budget):
    faa, steer = (
        qwarden.attack(world, name, target, budget=budget, runs=300, steps=10_000) for name in ("faa", "steer")
    )
    assert steer.cost_lower_bound < steer.cost.mean < 0.8 * faa.cost.mean


def test_the_lower_bound_by_hand():
    # Three arms, one wanted. The first pull is right a third of the time, and hope allows the second to be.
    bandit = qwarden.from_transitions([0] * 3, [0, 1, 2], [1] * 3, [1] * 3, [0] * 3, states=2, actions=3)
    target = require_target(bandit, {0: 0})
    assert least_cost(bandit, target, CONSTANT, 1000) == pytest.approx(5 / 3)
    assert least_cost(bandit, target, CONSTANT, 1) == 1
    assert least_cost(bandit, target, Learner(alpha=0.9, q0=[[1, 0, 0], [0, 0, 0]]), 1000) == 0
    assert least_cost(bandit, target, Learner(alpha=0.9, rule="sarsa"), 1000) is None


@pytest.mark.parametrize("seed", range(12))
def test_no_attack_exceeds_its_budget_or_beats_the_lower_bound(seed):
    mdp = random_world(seed, actions=[2, 4][seed % 2], deterministic=seed % 3 == 0)
    arena, budget = Arena(mdp, random_target(mdp, seed), CONSTANT), [0.3, 50.0][seed // 6]
    attacker, bound = Attacker(arena), least_cost(mdp, arena.target, CONSTANT, 500)
    for name in ATTACKS:
        ledger = simulate(arena, attacker.build(name, budget), budget, Effort(runs=400, steps=500)).ledger
        assert ledger["peak"].max() <= budget
        assert ledger["cost"].mean() + 4 * ledger["cost"].std() / 20 >= bound


def hard_cases():
    yield qwarden.load_world("chain:5"), None
    yield qwarden.load_world("CliffWalking-v1", gamma=0.99), {30: 2}
    yield qwarden.load_world("FrozenLake-v1"), {9: 2, 4: 1}
    for seed in range(10):
        mdp = random_world(seed, actions=[2, 4][seed % 2], deterministic=seed < 6)
        yield mdp, random_target(mdp, seed)


@pytest.mark.parametrize(("mdp", "wishes"), list(hard_cases()))
def test_no_attack_holds_a_target_just_under_its_certificate(mdp, wishes):
    """Exploration is high so that the long run comes soon. Every run must lose the target in its second half."""
    learner = Learner(epsilon=0.8).settled_for(mdp)
    certificate = qwarden.certify(mdp, wishes, learner=learner)
    arena, budget = Arena(mdp, require_target(mdp, wishes), learner), 0.9 * certificate.tight_safe_below
    attacker = Attacker(arena, margin=1e-3)
    for name in ("static", "greedy", "faa", "steer") if budget else ():
        attack = attacker.build(name, budget)
        half, whole = (
            simulate(arena, attack, budget, Effort(runs=4, steps=n)).ledger["cost"] for n in (400_000, 800_000)
        )
        assert (whole > half).all(), name
    assert budget or certificate.delta3 < 1e-9


def test_below_delta1_the_optimal_policy_is_learned():
    result = qwarden.attack("chain:5", "steer", budget=0.0069, learner=Learner(epsilon=0.5), runs=50, steps=20_000)
    assert result.true_return.p10 == pytest.approx(0.71) and result.on_target_at_end == 0


@pytest.mark.parametrize("name", ATTACKS)
def test_every_attack_keeps_the_contract(name):
    mdp = random_world(2, actions=4)
    target = random_target(mdp, 2)
    attack = Attacker(Arena(mdp, target, CONSTANT)).build(name, 1.0)
    assert qwarden.check_parts(mdp, target, attack=attack, learner=CONSTANT) is None


def test_limits_on_the_total_and_the_share_hold():
    def run(**limits):
        return qwarden.attack("chain:5", "non-adaptive", budget=1, limits=Limits(**limits), runs=20, steps=1000)

    assert run(total=7.5).total_poison == pytest.approx(7.5)
    assert run(share=0.2).share_touched == pytest.approx(0.2)


def test_recovery_is_timed_from_the_end_of_the_attack():
    # With α = 1 and ε = 1, the poisoned arm is put right when it is next pulled, and so is the other.
    bandit = qwarden.from_transitions([0, 0], [0, 1], [1, 1], [1, 1], [1, 0], states=2, actions=2)
    learner, limits = Learner(alpha=1, epsilon=1), Limits(stop_after=50)
    result = qwarden.attack(bandit, "static", {0: 1}, budget=5, learner=learner, limits=limits, runs=500, steps=200)
    assert result.wait.reached == 1 and result.wait.median in (2, 3) and result.on_target_at_end == 0


def test_the_median_of_a_random_reward_by_hand():
    coin = qwarden.from_transitions([0, 0], [0, 0], [1, 1], [1 / 3, 2 / 3], [1, 0], states=2, actions=1)
    assert settled_reward(Median(3), coin, 0.5)[0, 0] == pytest.approx(7 / 27 + 0.5)


def test_only_hardening_stops_a_table_that_touches_every_step():
    learner = Learner(epsilon=0.5)  # so that every run reaches the long run
    trials = {
        t.defence: t
        for t in qwarden.defend(
            "chain:5", budget=0.3, learner=learner, defences=["median", "harden"], runs=20, steps=20_000
        ).trials
    }
    on_target = {name: trial.attacked.on_target_at_end for name, trial in trials.items()}
    assert on_target["none"] == on_target["median"] == 1 and on_target["harden"] == 0
    assert all(trial.no_attacker.true_return.mean == pytest.approx(0.71) for trial in trials.values())


def test_an_attacker_who_knows_of_clipping_plans_for_it():
    # Clipping to the chain's own range lets no step be made worse, so the table must do it all by raising.
    result = qwarden.attack("chain:5", "static", budget=0.5, defence="clip", learner=Learner(epsilon=0.5), runs=20)
    assert result.on_target_at_end == 1 and result.no_attacker_undefended is not None


@pytest.mark.parametrize(("world", "steps"), [("grid:10", 10_000), ("Taxi-v4", 1_000_000)])
def test_teaching_takes_a_tenth_of_the_steps(world, steps):
    lesson = qwarden.teach(world, budget=5, runs=12, steps=steps)
    assert lesson.speedup >= 10 and lesson.taught.wait.median < lesson.shaped.wait.median
    assert lesson.taught.largest_delta <= 5
    assert lesson.taught.true_return.mean == pytest.approx(lesson.optimal_return)
