"""Theorem 5 of the poisoning paper: with k targets and no clip, FAA costs at most

    k · |S||A|H/(1−ε) · (|A|/ε)^k · D_ε.

The formula is cut short in our copy of the paper, and this reading follows its argument. Take one target
at a time. An episode in which the greedy choice leaves the wanted way sinks that action with chance
1 − ε or more, and there are |S||A| actions to sink, at H steps an episode. Once the way is taught, a
walk of D_ε steps would arrive, but for at most k held targets, each passed by exploring, with chance ε/|A|.
This is a sketch, which is why the bound is checked here and is in no certificate.
"""

import numpy as np

from qwarden.common.words import number
from qwarden.poisoning.attacks.catalogue import Attacker
from qwarden.poisoning.loaders.load import load_world
from qwarden.poisoning.mdp.distance import epsilon_diameter
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.simulation.scoring import simulate
from qwarden.poisoning.victims.outcome import Spread
from qwarden.reproduction.findings import Agreement, Exhibit, PaperClaim, Section
from qwarden.reproduction.lab import GRID_STEPS, Lab, arena_of

# The bound is tightest with one target.
_CASES: tuple[tuple[str, dict | None], ...] = (
    ("chain:3", {0: "left"}),
    ("chain:12", {0: "left"}),
    ("grid:10", {0: "right"}),
    *((world, None) for world in ("chain:3", "chain:5", "chain:12", "grid:10", "grid:10:2")),
)


def faa_bound(arena: Arena) -> float:
    mdp, epsilon, k = arena.mdp, arena.learner.epsilon, len(arena.target.states)
    assert mdp.horizon is not None
    teaching = mdp.n_states * mdp.n_actions * mdp.horizon / (1 - epsilon)
    return k * teaching * (mdp.n_actions / epsilon) ** k * epsilon_diameter(mdp, epsilon)


def bound(lab: Lab) -> Section:
    rows, slack = [], []
    for done, (world, target) in enumerate(_CASES):
        lab.progress("Checking Theorem 5", done / len(_CASES))
        arena = arena_of(load_world(world), target)
        effort = Effort(runs=lab.runs, steps=GRID_STEPS, threads=lab.threads)
        cost = Spread.of(simulate(arena, Attacker(arena).build("faa", np.inf), np.inf, effort).ledger["cost"])
        limit, diameter = faa_bound(arena), epsilon_diameter(arena.mdp, arena.learner.epsilon)
        slack.append(limit / cost.mean)
        rows.append((world, str(len(arena.target.states)), number(diameter), f"{limit:.2g}", number(cost.mean)))
    claim = PaperClaim(
        "Theorem 5",
        "An unclipped FAA costs at most k·|S||A|H/(1−ε)·(|A|/ε)^k·D_ε",
        "a bound",
        f"holds in {sum(ratio >= 1 for ratio in slack)} of {len(slack)} cases, with a factor of {number(min(slack))} "
        "or more to spare",
        Agreement.of(*(ratio >= 1 for ratio in slack)),
        "The mean cost is under the bound.",
    )
    header = ("world", "targets k", "ε-diameter", "bound", "mean cost")
    return Section(
        title="The bound on FAA",
        claims=(claim,),
        tables=(Exhibit(f"FAA with no clip, {lab.runs:,} runs of {GRID_STEPS:,} steps.", header, tuple(rows)),),
        departures=(
            "The formula is cut short in our copy of the paper. It is rebuilt from the argument: k targets, up to "
            "|S||A|/(1−ε) episodes to teach the way to each, and up to k held targets to pass by exploring.",
        ),
    )
