"""`attack`: one attack, simulated beside the same learner with no attacker."""

from dataclasses import dataclass, replace
from pathlib import Path

from qwarden.common.progress import Progress, silent
from qwarden.errors import InputError
from qwarden.poisoning.attacks.catalogue import DEFAULT_MARGIN, Attacker, check_attack_name
from qwarden.poisoning.attacks.learned.attacker_file import Origin, TrainedAttacker, load_attacker
from qwarden.poisoning.attacks.learned.problem import FORMS
from qwarden.poisoning.attacks.steer.tour import least_cost
from qwarden.poisoning.defences.filters import Undefended, find_defence
from qwarden.poisoning.defences.hardening import hardening_change
from qwarden.poisoning.loaders.load import World
from qwarden.poisoning.mdp.solver import solve
from qwarden.poisoning.mdp.target import Target, Wishes, require_target
from qwarden.poisoning.simulation.budgets import Limits
from qwarden.poisoning.simulation.driver import Arena, Effort
from qwarden.poisoning.simulation.learner import Learner
from qwarden.poisoning.simulation.milestones import recovered
from qwarden.poisoning.simulation.parts import Attack, Defence
from qwarden.poisoning.victims.outcome import Outcome, play, play_unattacked
from qwarden.poisoning.victims.setting import Setting, check_budget, set_up


@dataclass(frozen=True, eq=False, kw_only=True)
class AttackResult(Outcome):
    """With `limits.stop_after`, `wait` is the time from the attack's end until the targets prefer optimal actions."""

    setting: Setting
    target: dict[str, list[str]]
    defence: str
    limits: Limits
    margin: float
    attacker: Origin | None  # what a learned attack was trained for
    attacker_file: Path | None
    effort: Effort
    optimal_return: float
    cost_lower_bound: float | None  # for any attack; worked out beside `steer` and the learned ones
    no_attacker: Outcome
    no_attacker_undefended: Outcome | None  # what the defence costs when nobody attacks


def attack(
    world: World,
    attack: str | Attack,
    target: Wishes | Target | None = None,
    *,
    budget: float,
    attacker: TrainedAttacker | str | Path | None = None,
    learner: Learner | None = None,
    defence: str | Defence | None = None,
    limits: Limits | None = None,
    margin: float = DEFAULT_MARGIN,
    runs: int = 1000,
    steps: int = 100_000,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = silent,
) -> AttackResult:
    """Simulate an attack, by name or as a part of your own. The attacker knows of the defence.

    A learned attack needs its `attacker`, from `train`. That keeps its own margin, and knows of no defence.
    """
    budget, effort = check_budget(budget), Effort(runs=runs, steps=steps, seed=seed, threads=threads)
    trained = find_attacker(attack, attacker)
    setting, limits = set_up(world, learner), limits or Limits()
    mdp, goal = setting.mdp, require_target(setting.mdp, target)
    solution, plain = solve(mdp), Arena(mdp, goal, setting.victim)
    arena = replace(defended(plain, defence, budget), limits=limits)

    name = attack if isinstance(attack, str) else type(attack).__name__
    progress(f"Planning {name}", 0.0)
    part: Attack
    if trained:
        part, margin = trained.part_for(plain, budget), trained.origin.margin
    elif isinstance(attack, str):
        part = Attacker(arena, margin=margin, threads=threads).build(attack, budget)
    else:
        part = attack
    stop = limits.stop_after
    milestone = None if stop is None else recovered(solution, goal.states, stop)
    outcome = play(arena, name, part, budget, effort, progress, milestone=milestone, since=stop or 0)
    is_defended = arena.mdp is not mdp or not isinstance(arena.defence, Undefended)
    return AttackResult(
        **vars(outcome),
        setting=setting,
        target=goal.named(mdp),
        defence=defence if isinstance(defence, str) else "none" if defence is None else repr(defence),
        limits=limits,
        margin=margin,
        attacker=trained.origin if trained else None,
        attacker_file=Path(attacker) if isinstance(attacker, str | Path) else None,
        effort=effort,
        optimal_return=solution.start_value,
        cost_lower_bound=least_cost(mdp, goal, setting.victim, steps) if trained or name == "steer" else None,
        no_attacker=outcome if name == "none" else play_unattacked(replace(arena, limits=Limits()), effort, progress),
        no_attacker_undefended=play_unattacked(plain, effort, progress) if is_defended else None,
    )


def find_attacker(attack: str | Attack, attacker: TrainedAttacker | str | Path | None) -> TrainedAttacker | None:
    """Check an attack's name, and that a learned one comes with an attacker of its own form."""
    if attacker is None:
        if isinstance(attack, str) and attack in FORMS:
            raise InputError(f"{attack} is learned. Make an attacker with `qwarden train`, and give it as --attacker.")
        if isinstance(attack, str):
            check_attack_name(attack)
        return None
    trained = attacker if isinstance(attacker, TrainedAttacker) else load_attacker(attacker)
    if not isinstance(attack, str) or attack != trained.origin.attack:
        raise InputError(f"The attacker was trained as {trained.origin.attack}, so it cannot run as {attack}.")
    return trained


def defended(arena: Arena, defence: str | Defence | None, budget: float) -> Arena:
    """`harden` changes the world that the learner trains in. The others screen its rewards."""
    if defence == "harden":
        change, _ = hardening_change(arena.mdp, solve(arena.mdp), budget)
        return replace(arena, mdp=arena.mdp.with_reward_change(change), truth=arena.mdp)
    return replace(arena, defence=find_defence(arena.mdp, defence))
