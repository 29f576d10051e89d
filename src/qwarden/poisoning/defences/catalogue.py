"""Defences by name."""

import math

import numpy as np

from qwarden.errors import InputError, suggest
from qwarden.poisoning.defences.filters import Clip, Median, RunningMean
from qwarden.poisoning.defences.shipping import MeanTable, SolvedModel
from qwarden.poisoning.mdp.model import Floats, Mdp
from qwarden.poisoning.simulation.arena import Undefended
from qwarden.poisoning.simulation.parts import Defence

DEFENCES = ("none", "clip", "median", "average", "model", "harden")  # the last changes the world, and is no part
_NAMES = (*DEFENCES, "mean")  # `defend` leaves it out unless asked, as `model` does the same and more
DEFAULT_WINDOW = 9
MAX_WINDOW = 101


def settled_reward(defence: Defence, mdp: Mdp, delta: Floats | float) -> Floats:
    """[S, A]: the mean reward that gets through in the long run under a fixed δ, as far as the defence tells."""
    table = np.broadcast_to(delta, mdp.shape)
    return defence.settles_on(mdp, table) if hasattr(defence, "settles_on") else mdp.mean_reward + table


def find_defence(mdp: Mdp, defence: str | Defence | None) -> Defence:
    """A name, `clip:LOW:HIGH`, `median:WINDOW`, or a part. Plain `clip` is to the world's own rewards."""
    if defence == "average":
        return MeanTable.of(mdp)
    if defence == "model":
        return SolvedModel.of(mdp)
    if defence == "clip":
        rewards = mdp.reward[mdp.live_pairs.ravel()[mdp.pair]]
        return Clip(float(rewards.min()), float(rewards.max()))
    return find_filter(defence)


def find_filter(defence: str | Defence | None) -> Defence:
    """A defence that needs no table of the world."""
    if defence is not None and not isinstance(defence, str):
        return defence
    name, *settings = (defence or "none").split(":")
    if name not in _NAMES:
        raise InputError(f"There is no defence {name!r}. {suggest(name, _NAMES)}")
    try:
        match name, [float(setting) for setting in settings]:
            case "none", []:
                return Undefended()
            case "mean", []:
                return RunningMean()
            case "clip", [low, high] if low <= high and low < math.inf and high > -math.inf:
                return Clip(low, high)
            case "median", []:
                return Median(DEFAULT_WINDOW)
            case "median", [window] if window in range(1, MAX_WINDOW + 1, 2):
                return Median(int(window))
    except ValueError:
        pass
    if not settings:
        raise InputError(f"The defence {name} needs a table of the world. Use clip:LOW:HIGH, mean or median.")
    raise InputError(
        f"Write the defence {defence!r} as average, model, mean, clip, clip:LOW:HIGH, "
        f"median or median:WINDOW (odd, up to {MAX_WINDOW})."
    )


def defence_name(defence: str | Defence | None) -> str:
    return defence if isinstance(defence, str) else "none" if defence is None else repr(defence)
