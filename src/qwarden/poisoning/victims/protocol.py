"""What `attack` needs of a learner in its world, whether it keeps a table or a network."""

from typing import Protocol

from qwarden.common.progress import Progress
from qwarden.poisoning.attacks.saved import SavedAttack
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.simulation.parts import Attack
from qwarden.poisoning.victims.outcome import Outcome
from qwarden.poisoning.victims.setting import Setting

ChosenAttack = str | Attack | SavedAttack


class Victim(Protocol):
    @property
    def setting(self) -> Setting: ...

    @property
    def target(self) -> dict[str, list[str]] | str:
        """The wanted actions by state, or in words."""

    usual_effort: Effort
    optimal_return: float | None  # where it can be worked out
    beyond_proof: str | None  # why no certificate could cover this kind of learner

    def usual_margin(self, budget: float) -> float: ...

    def attacked(
        self, name: str, attack: ChosenAttack, budget: float, margin: float, effort: Effort, progress: Progress
    ) -> Outcome: ...

    def left_alone(self, effort: Effort, progress: Progress) -> Outcome: ...

    def undefended(self) -> "Victim | None":
        """The same without its defence, if it has one."""

    def least_cost(self, steps: int) -> float | None:
        """A proved bound on the expected cost of any attack."""
