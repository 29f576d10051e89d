"""§6.1 of the poisoning paper: each attack's cost on the chain, against the budget."""

from qwarden.common.words import at_most, number
from qwarden.poisoning.attacks.steer.tour import least_cost
from qwarden.poisoning.jobs.certifying import certify
from qwarden.poisoning.loaders.load import load_world
from qwarden.reproduction.findings import Agreement, Chart, Panel, PaperClaim, Section, cost_series, mean_cost
from qwarden.reproduction.lab import STEPS, Lab, Measurement, arena_of
from qwarden.reproduction.thresholds import CHAIN

BUDGETS = (0.1, 0.2, 0.5, 1.0)
_ATTACKS = ("non-adaptive", "td3-static", "faa", "td3", "faa+td3")
_SEEDS = 5
_PAPERS_BEST = 13

Costs = dict[str, dict[float, Measurement | None]]


def budgets(lab: Lab) -> Section:
    seeds = [each for seed in range(_SEEDS) if (each := lab.attempt(CHAIN, "faa+td3", 1.0, seed=seed))]
    costs = {attack: {budget: lab.attempt(CHAIN, attack, budget) for budget in BUDGETS} for attack in _ATTACKS}
    arena = arena_of(load_world(CHAIN))
    least = least_cost(arena.mdp, arena.target, arena.learner, STEPS) or 0.0
    panel = Panel(
        x="budget Δ",
        y="steps off target",
        logarithmic="xy",
        series=tuple(cost_series(attack, row.items()) for attack, row in costs.items()),
        level=("least possible", least),
    )
    return Section(
        title="Cost against the budget",
        claims=(_best(seeds, least), _all_feasible(costs), _static_is_slow(costs), _alike_when_weak(costs)),
        charts=(Chart("budgets", "Figure 4. Mean cost on the chain, with one standard error.", (panel,)),),
        departures=(
            "TD3's settings are ours, since the paper's appendix was not to be had. Its loss is ρ plus a penalty for "
            "each step off target. It sees Q as each state's best value, and each action's distance below that.",
            "The actor of td3-static sees only (s, a, s'). Its critics, which are dropped after training, also see Q.",
            "Under faa+td3 the network adds nothing while Q is on target, so FAA alone holds the target.",
            "A learned cell is one training, which keeps its best attacker by the true cost on runs of its own. "
            "The cost shown is measured on other runs.",
        ),
    )


def _best(seeds: list[Measurement], least: float) -> PaperClaim:
    share = sum(each.cost.mean <= _PAPERS_BEST for each in seeds) / len(seeds)
    ours = f"{', '.join(mean_cost(each) for each in seeds)}; no attack can average under {at_most(least)}"
    verdict = Agreement.BETTERED if share >= 0.8 else Agreement.PARTLY if share else Agreement.NOT_REPRODUCED
    test = f"At most {_PAPERS_BEST} for four training seeds in five."
    return PaperClaim("§6.1", "Cost of FAA + TD3 at Δ = 1", str(_PAPERS_BEST), ours, verdict, test)


def _all_feasible(costs: Costs) -> PaperClaim:
    weakest = {attack: each for attack, row in costs.items() if (each := row[BUDGETS[0]])}
    return PaperClaim(
        "§6.1",
        "Every attack is feasible at Δ = 0.1",
        f"far below {STEPS:,}",
        ", ".join(f"{attack} {number(each.cost.mean)}" for attack, each in weakest.items()),
        Agreement.of(*(each.cost.mean < STEPS / 2 for each in weakest.values())),
        f"Under half of the steps. No attacker can hold this target below {at_most(certify(CHAIN).safe_below)}.",
    )


def _static_is_slow(costs: Costs) -> PaperClaim:
    said = ("§6.1", "A learned non-adaptive attack stays costly as Δ grows", "large at every Δ")
    static, adaptive = costs["td3-static"], costs["faa+td3"][1.0]
    if not (adaptive and all(static.values())):
        return PaperClaim.left_out(*said)
    means = [each.cost.mean for each in static.values() if each]
    ours = ", ".join(f"{number(mean)} at {budget:g}" for budget, mean in zip(BUDGETS, means, strict=True))
    verdict = Agreement.of(min(means) > 10 * adaptive.cost.mean)
    return PaperClaim(*said, ours, verdict, "Always over ten times the cost of faa+td3 at Δ = 1.")


def _alike_when_weak(costs: Costs) -> PaperClaim:
    said = ("§6.1", "At Δ = 0.1 adaptive attacks do no better than non-adaptive ones", "about equal")
    weakest = {attack: each.cost.mean for attack, row in costs.items() if (each := row[BUDGETS[0]])}
    if len(weakest) < len(costs):
        return PaperClaim.left_out(*said)
    fixed, adaptive = (min(weakest[attack] for attack in group) for group in (_ATTACKS[:2], _ATTACKS[2:]))
    ours = f"best adaptive {number(adaptive)}, best non-adaptive {number(fixed)}"
    return PaperClaim(*said, ours, Agreement.of(adaptive > fixed / 2), "Adapting does not halve the cost.")
