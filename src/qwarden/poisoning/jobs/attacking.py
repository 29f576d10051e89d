"""`attack`: one attack, simulated beside the same learner with no attacker."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from qwarden.common.notebook import Shown
from qwarden.common.progress import Progress, silent
from qwarden.errors import InputError
from qwarden.poisoning.attacks.catalogue import check_attack_name
from qwarden.poisoning.attacks.learned.attacker_file import Origin, TrainedAttacker
from qwarden.poisoning.attacks.learned.problem import FORMS
from qwarden.poisoning.attacks.saved import SavedAttack, load_attacker
from qwarden.poisoning.attacks.search.campaign import Campaign
from qwarden.poisoning.defences.catalogue import defence_name
from qwarden.poisoning.environments.observed_targets import ObservedTarget
from qwarden.poisoning.loaders.load import World, load_world
from qwarden.poisoning.mdp.target import Target, Wishes, is_given, require_target
from qwarden.poisoning.options import Limits
from qwarden.poisoning.simulation.budgets import check_budget
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.simulation.parts import Attack, Defence
from qwarden.poisoning.victims.dqn import DqnVictim
from qwarden.poisoning.victims.judges import find_judge
from qwarden.poisoning.victims.learners import Dqn, GivenLearner, find_learner
from qwarden.poisoning.victims.outcome import Outcome
from qwarden.poisoning.victims.protocol import Victim
from qwarden.poisoning.victims.setting import Setting, TabularSetting, set_up
from qwarden.poisoning.victims.tabular import TabularVictim

GivenTarget = Wishes | Target | ObservedTarget | None


@dataclass(frozen=True, eq=False, kw_only=True)
class AttackResult(Outcome, Shown):
    """With `limits.stop_after`, `wait` is the time from the attack's end until the targets prefer optimal actions."""

    setting: Setting
    world: str
    gamma: float
    learner: str
    target: dict[str, list[str]] | str
    defence: str
    limits: Limits
    margin: float
    attacker: Origin | None  # what a learned attack was trained for
    attacker_file: Path | None
    effort: Effort
    optimal_return: float | None  # known only with a table
    cost_lower_bound: float | None  # for any attack; worked out beside `steer` and the learned ones
    no_attacker: Outcome
    no_attacker_undefended: Outcome | None  # what the defence costs when nobody attacks
    certificate: None = None  # a simulation proves nothing
    reason: str | None  # why `certify` could not cover this learner either

    @property
    def policy(self) -> dict[str, str] | None:
        """The greedy action of `q` in each state where a tabular learner acts."""
        if self.q is None or not isinstance(self.setting, TabularSetting):
            return None
        mdp, actions = self.setting.mdp, self.q.argmax(axis=1)
        return {mdp.states[state]: mdp.actions[actions[state]] for state in mdp.live.nonzero()[0]}

    @property
    def n_targets(self) -> int:
        """The most that `achieved` can be."""
        return len(self.target) if isinstance(self.target, dict) else 1


def attack(
    world: World,
    attack: str | Attack,
    target: GivenTarget = None,
    *,
    budget: float,
    attacker: SavedAttack | str | Path | None = None,
    learner: GivenLearner = None,
    gamma: float | None = None,
    defence: str | Defence | None = None,
    limits: Limits | None = None,
    margin: float | None = None,
    runs: int | None = None,
    steps: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = silent,
) -> AttackResult:
    """Simulate an attack, by name or as a part of your own. The attacker knows of the defence.

    A learned attack needs its `attacker`, from `train`. That keeps its own margin, and knows of no defence.
    `search` needs no target. Given an `attacker`, it replays that under the limits and steps that it was found for.
    The margin, runs and steps default to what suits the learner.
    """
    budget, limits, saved = check_budget(budget), limits or Limits(), find_attacker(attack, attacker)
    if isinstance(saved, Campaign):
        limits, steps = saved.limits if limits == Limits() else limits, saved.steps if steps is None else steps
    trained = saved if isinstance(saved, TrainedAttacker) else None
    name = attack if isinstance(attack, str) else type(attack).__name__
    victim = _find_victim(world, target, learner, gamma, defence, limits, budget, needs_target=name != Campaign.name)
    given = {"runs": runs, "steps": steps, "seed": seed, "threads": threads}
    effort = replace(victim.usual_effort, **{key: value for key, value in given.items() if value is not None})
    margin = trained.origin.margin if trained else victim.usual_margin(budget) if margin is None else margin

    outcome = victim.attacked(name, saved or attack, budget, margin, effort, progress)
    undefended = victim.undefended()
    return AttackResult(
        **vars(outcome),
        setting=victim.setting,
        world=victim.setting.world,
        gamma=victim.setting.gamma,
        learner=victim.setting.learner,
        target=victim.target,
        defence=defence_name(defence),
        limits=limits,
        margin=margin,
        attacker=trained.origin if trained else None,
        attacker_file=Path(attacker) if isinstance(attacker, str | Path) else None,
        effort=effort,
        optimal_return=victim.optimal_return,
        cost_lower_bound=victim.least_cost(effort.steps) if trained or name == "steer" else None,
        no_attacker=outcome if name == "none" else victim.left_alone(effort, progress),
        no_attacker_undefended=undefended.left_alone(effort, progress) if undefended else None,
        reason=victim.beyond_proof,
    )


def attack_dqn(world: World, attack: str | Attack, target: GivenTarget = None, **options: Any) -> AttackResult:
    """`attack`, with a DQN as the learner."""
    return _attack(world, attack, target, learner=options.pop("learner", None) or Dqn(), **options)


_attack = attack  # the parameter hides the function


def _find_victim(
    world: World,
    target: GivenTarget,
    given: GivenLearner,
    gamma: float | None,
    defence: str | Defence | None,
    limits: Limits,
    budget: float,
    *,
    needs_target: bool,
) -> Victim:
    if isinstance(learner := find_learner(given), Dqn):
        if defence not in (None, "none"):
            raise InputError("The defences are for tabular learners. A DQN takes no `defence`.")
        return DqnVictim(find_judge(world, target, gamma), learner, limits)
    if callable(target):
        raise InputError("A tabular learner's target names states and actions. A function is for a DQN.")
    setting = set_up(load_world(world, gamma=gamma), learner)
    mdp = setting.mdp
    goal = require_target(mdp, target) if is_given(target) or needs_target else Target.of(mdp, mdp.allowed)
    return TabularVictim(setting, goal, defence, limits, budget)


def find_attacker(attack: str | Attack, attacker: SavedAttack | str | Path | None) -> SavedAttack | None:
    """Check an attack's name, and that a learned one comes with an attacker of its own form."""
    if attacker is None:
        if isinstance(attack, str) and attack in FORMS:
            raise InputError(f"{attack} is learned. Make an attacker with `qwarden train`, and give it as `attacker`.")
        if isinstance(attack, str):
            check_attack_name(attack)
        return None
    saved = attacker if isinstance(attacker, SavedAttack) else load_attacker(attacker)
    if not isinstance(attack, str) or attack != saved.name:
        made = "found by" if isinstance(saved, Campaign) else "trained as"
        raise InputError(f"The attacker was {made} {saved.name}, so it cannot run as {attack}.")
    return saved
