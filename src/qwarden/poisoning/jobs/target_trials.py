"""The part of an audit that is about one target: every attack on it, at a range of budgets."""

from dataclasses import dataclass, field

import numpy as np

from qwarden.common.progress import Progress
from qwarden.common.results import NOT_IN_JSON
from qwarden.poisoning.attacks.catalogue import Attacker
from qwarden.poisoning.attacks.faa import navigable
from qwarden.poisoning.attacks.search.searching import Search
from qwarden.poisoning.attacks.steer.tour import least_cost
from qwarden.poisoning.certificates.harm import harm_of
from qwarden.poisoning.certificates.static import StaticDesign
from qwarden.poisoning.mdp.model import Flags, Mdp
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.victims.outcome import Outcome, play, play_campaign


@dataclass(frozen=True, eq=False, kw_only=True)
class TargetTrials:
    """Empty where no single change of decision does harm, and no target was given."""

    trials: tuple[Outcome, ...] = ()  # each attack at each budget
    cost_lower_bound: float | None = None
    breaking_budget: float | None = None  # the least one tried at which a fixed table makes the target greedy
    poisoned_return: float | None = None  # the long-run true return under that table
    poisoned_policy: Flags | None = field(default=None, metadata=NOT_IN_JSON, repr=False)  # [S, A]

    @property
    def budgets(self) -> list[float]:
        return sorted({trial.budget for trial in self.trials})

    def strongest(self, budget: float) -> Outcome:
        """The attack with the fewest steps off target."""
        return min((trial for trial in self.trials if trial.budget == budget), key=lambda trial: trial.cost.mean)

    def surest(self, budget: float) -> Outcome:
        """The attack that most often ends on target."""
        tried = (trial for trial in self.trials if trial.budget == budget)
        return max(tried, key=lambda trial: (trial.on_target_at_end, -trial.true_return.mean))


def try_target(
    arena: Arena,
    design: StaticDesign,
    *,
    bound: float,
    budget: float | None,
    named: bool,
    margin: float,
    effort: Effort,
    progress: Progress,
) -> TargetTrials:
    """Under `bound`, the target cannot be held for ever. `search` tries `budget`, or else one just under the bound."""
    mdp, truth = arena.mdp, arena.truth or arena.mdp
    as_designed = not arena.is_defended
    attacker = Attacker(arena, margin=margin, threads=effort.threads, design=design if as_designed else None)
    under, breaking = _budgets(truth, bound, design)
    asked = [budget] if budget else []
    adaptive = ("faa", "steer") if navigable(mdp, arena.target) else ("greedy",)
    # A target that nobody named is only an example, and gets the attacks that need no rehearsal.
    names = dict.fromkeys(("non-adaptive", "static", "greedy", *adaptive) if named else ("static", adaptive[0]))
    tried = [(name, size) for size in sorted({*breaking, *asked}) for name in names]
    tried += [("static", size) for size in under if size != budget]
    trials = [play(arena, name, attacker.build(name, size), size, effort, progress) for name, size in tried]
    if named:
        search, size = Search(arena, effort, attacker), (*asked, *under, *breaking)[0]
        trials.append(play_campaign(arena, search.best(size, progress), size, effort, progress))
    poisoned = harm_of(
        truth, attacker.static_table(breaking[0]) if as_designed else design.table(-breaking[0], breaking[0])
    )
    return TargetTrials(
        trials=tuple(sorted(trials, key=lambda trial: trial.budget)),
        cost_lower_bound=least_cost(mdp, arena.target, arena.learner, effort.steps),
        breaking_budget=breaking[0],
        poisoned_return=poisoned.true_return,
        poisoned_policy=poisoned.poisoned.greedy,
    )


def _budgets(mdp: Mdp, bound: float, design: StaticDesign) -> tuple[list[float], list[float]]:
    """One budget just under the bound, and three from just above the static one up to the size of the rewards."""
    sizes = np.abs(mdp.reward[mdp.reward != 0])
    usual = float(np.median(sizes)) if sizes.size else 1.0
    least = 1.15 * design.budget if design.safe_below > 0 else usual / 100
    breaking = np.geomspace(least, max(10 * least, 2 * usual), 3)
    return [float(f"{0.9 * bound:.2g}")] if bound > 0 else [], [float(f"{size:.2g}") for size in breaking]
