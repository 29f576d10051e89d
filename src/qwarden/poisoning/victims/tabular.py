"""A tabular learner as a victim: it runs in the compiled loop."""

from dataclasses import replace
from typing import Any

from qwarden.common.progress import Progress
from qwarden.poisoning.attacks.catalogue import DEFAULT_MARGIN, Attacker
from qwarden.poisoning.attacks.learned.attacker_file import TrainedAttacker
from qwarden.poisoning.attacks.search.campaign import Campaign
from qwarden.poisoning.attacks.search.searching import Search
from qwarden.poisoning.attacks.steer.tour import least_cost
from qwarden.poisoning.defences.catalogue import find_defence
from qwarden.poisoning.defences.hardening import hardening_change
from qwarden.poisoning.mdp.solver import solve
from qwarden.poisoning.mdp.target import Target
from qwarden.poisoning.options import Limits
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.simulation.milestones import recovered
from qwarden.poisoning.simulation.parts import Defence
from qwarden.poisoning.victims.outcome import Outcome, play, play_campaign, play_unattacked
from qwarden.poisoning.victims.protocol import ChosenAttack
from qwarden.poisoning.victims.setting import TabularSetting


class TabularVictim:
    usual_effort = Effort()
    beyond_proof: str | None = None

    def __init__(
        self, setting: TabularSetting, target: Target, defence: str | Defence | None, limits: Limits, budget: float
    ) -> None:
        self.setting, self.target, self._solution = setting, target.named(setting.mdp), solve(setting.mdp)
        self.optimal_return: float | None = self._solution.start_value
        self._plain = Arena(setting.mdp, target, setting.victim)
        self._arena = replace(defended(self._plain, defence, budget), limits=limits)

    def usual_margin(self, budget: float) -> float:
        return DEFAULT_MARGIN

    def attacked(
        self, name: str, attack: ChosenAttack, budget: float, margin: float, effort: Effort, progress: Progress
    ) -> Outcome:
        arena, stop = self._arena, self._arena.limits.stop_after
        progress(f"Planning {name}", 0.0)
        timing: dict[str, Any] = (
            {} if stop is None else {"milestone": recovered(self._solution, arena.target.states, stop), "since": stop}
        )
        if attack == Campaign.name:
            attack = Search(arena, effort).best(budget, progress, thorough=True)
        if isinstance(attack, Campaign):
            return play_campaign(arena, attack, budget, effort, progress, **timing)
        if isinstance(attack, TrainedAttacker):
            attack = attack.part_for(self._plain, budget)
        elif isinstance(attack, str):
            attack = Attacker(arena, margin=margin, threads=effort.threads).build(attack, budget)
        return play(arena, name, attack, budget, effort, progress, **timing)

    def left_alone(self, effort: Effort, progress: Progress) -> Outcome:
        return play_unattacked(replace(self._arena, limits=Limits()), effort, progress)

    def undefended(self) -> "TabularVictim | None":
        if not self._arena.is_defended:
            return None
        return TabularVictim(self.setting, self._plain.target, None, Limits(), 0.0)

    def least_cost(self, steps: int) -> float | None:
        return least_cost(self._plain.mdp, self._plain.target, self._plain.learner, steps)


def defended(arena: Arena, defence: str | Defence | None, budget: float) -> Arena:
    """`harden` changes the world that the learner trains in. The others screen its rewards."""
    if defence == "harden":
        change, _ = hardening_change(arena.mdp, solve(arena.mdp), budget)
        return replace(arena, mdp=arena.mdp.with_reward_change(change), truth=arena.mdp)
    return replace(arena, defence=find_defence(arena.mdp, defence))
