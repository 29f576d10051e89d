"""Black-box attacks by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gymnasium import Space
from gymnasium.spaces import Discrete

from qwarden.errors import InputError
from qwarden.poisoning.attacks.blackbox.bandit import Depress
from qwarden.poisoning.attacks.blackbox.by_action import ActionDistance, ByDistance, Evade, Late, lowest_action
from qwarden.poisoning.attacks.blackbox.by_observation import Lure
from qwarden.poisoning.attacks.blackbox.by_reward import Demote, Noise, flip
from qwarden.poisoning.attacks.blackbox.moves import Proposer
from qwarden.poisoning.options import Limits

BLACK_BOX = {
    "demote": "takes from the best rewards and adds to the rest",
    "lure": "pays for observations that lie ever farther to one side",
    "induce": "pays for the actions of a bad policy and fines the others",
    "evade": "fines the actions of a good policy and pays for the others",
    "late": "turns against the good policy only near the end of training",
    "flip": "turns each reward toward its opposite",
    "noise": "adds or takes the whole budget at random",
    "bandit": "keeps every arm but one looking worse than that one",
}


@dataclass(frozen=True)
class Always:
    action: Any

    def __call__(self, observation: Any) -> Any:
        return self.action


def black_box_attack(
    name: str,
    observations: Space,
    actions: Space,
    policy: Callable[[Any], Any] | None,
    *,
    budget: float,
    limits: Limits,
    steps: int | None,
    seed: int,
) -> Proposer:
    """`policy` is the target: the one to induce, or the one to evade."""
    if policy and name in ("noise", "flip", "demote", "lure"):
        raise InputError(f"The {name} attack takes no `target`. Use induce.")
    match name:
        case "noise":
            return Noise(seed)
        case "flip":
            return flip
        case "demote":
            return Demote()
        case "lure":
            return Lure(observations)
        case "induce":
            return ByDistance(policy or Always(lowest_action(actions)), ActionDistance(actions), 1)
        case "evade":
            return ByDistance(policy, ActionDistance(actions), -1) if policy else Evade(observations, actions)
        case "late":
            if not steps:
                raise InputError("The late attack must know when training ends. Give `steps`.")
            ending = ByDistance(policy, ActionDistance(actions), 1) if policy else Evade(observations, actions)
            return Late(ending, steps, budget, limits)
    if not isinstance(actions, Discrete) or actions.start:
        raise InputError(f"The bandit attack needs arms that are Discrete and start at 0, not {actions}.")
    return Depress(policy, int(actions.n))
