"""An agent, its environment, its seeds and its attacks, however they are given."""

import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import VectorEnv

from qwarden.errors import InputError
from qwarden.poisoning.attacks.blackbox.catalogue import BLACK_BOX
from qwarden.poisoning.environments.editing import spaces_of
from qwarden.poisoning.loaders.gym import make_env
from qwarden.poisoning.victims.agents.judging import AnyEnv
from qwarden.poisoning.victims.agents.run import Ordeal, Train, wrapped
from qwarden.poisoning.victims.agents.sb3 import Sb3

USUAL_SEEDS, MAX_SEEDS = 5, 10_000


def find_maker(given: Callable[[], AnyEnv] | str) -> Callable[[], AnyEnv]:
    if isinstance(given, str):
        return partial(make_env, given, {})
    if not callable(given):
        raise InputError("Each run needs a new environment. Give a function that makes one, or a Gymnasium id.")
    return given


def first_env(maker: Callable[[], AnyEnv]) -> AnyEnv:
    if not isinstance(env := maker(), gymnasium.Env | VectorEnv):
        raise InputError(f"`make_env` must return a Gymnasium environment, not a {type(env).__name__}.")
    return env


def find_train(given: Train | str, steps: int | None = None, options: Mapping[str, Any] = {}) -> Train:
    """A function, `sb3:ALGORITHM`, or `MODULE:FUNCTION`, whose module may lie in the working folder."""
    if isinstance(given, str) and given.lower().startswith("sb3:"):
        return Sb3(given[4:], **{"steps": steps, **options})
    if steps is not None:
        raise InputError("Your own function decides how long it trains, so it takes no `steps`.")
    train = _imported(given) if isinstance(given, str) else given
    if not callable(train):
        raise InputError(f"An agent is a function `train(env, seed)`, and {given!r:.60} is not one.")
    return partial(train, **options) if options else train


def _imported(name: str) -> Any:
    module, _, function = name.rpartition(":")
    if not module:
        raise InputError(f"Write the agent as sb3:PPO or as MODULE:FUNCTION, not {name!r}.")
    folder, module = (Path(module).parent, Path(module).stem) if module.endswith(".py") else (Path(), module)
    if (home := str(folder.resolve())) not in sys.path:
        sys.path.insert(0, home)
    try:
        return resolve_name(f"{module}:{function}")
    except Exception as error:  # the user's module may raise anything
        raise InputError(f"The agent {name} cannot be imported. {type(error).__name__}: {error}") from error


def describe_train(train: Train) -> str:
    if hasattr(train, "describe"):
        return train.describe()
    return f"Your function {_name(train)}"


def find_seeds(given: int | Iterable[int]) -> tuple[int, ...]:
    listed = range(given) if isinstance(given, int | np.integer) else given if isinstance(given, Iterable) else ()
    seeds = tuple(islice(listed, MAX_SEEDS + 1))
    if not 1 <= len(seeds) <= MAX_SEEDS or len(set(seeds)) < len(seeds):
        raise InputError(f"An audit takes from 1 to {MAX_SEEDS:,} runs, each with a seed of its own.")
    if not all(isinstance(seed, int | np.integer) and 0 <= seed < 2**32 for seed in seeds):
        raise InputError("An agent's seeds are whole numbers from 0 to 4,294,967,295.")
    return tuple(map(int, seeds))


def find_attacks(given: Any, target: Any, env: AnyEnv) -> list[Ordeal]:
    """Each is put on the environment once, so that a mistake shows before any training."""
    if given is None:
        attacks = [Ordeal(name, name) for name in BLACK_BOX if _suits(name, env)]
    elif isinstance(given, Mapping):
        attacks = [Ordeal(str(name), attack) for name, attack in given.items()]
    else:
        listed = [given] if isinstance(given, str) or callable(given) else list(given)
        names = [_name(each) for each in listed]
        attacks = [
            Ordeal(f"{name} {index + 1}" if names.count(name) > 1 else name, listed[index])
            for index, name in enumerate(names)
        ]
    attacks = [each for each in attacks if each.name != "none"]
    if target is not None:
        attacks.append(Ordeal("target", "induce", target))
    if not attacks:
        raise InputError("An audit needs at least one attack.")
    for each in attacks:
        wrapped(env, Ordeal(each.name, each.attack, each.target, steps=1), 0)
    return attacks


def _suits(name: str, env: AnyEnv) -> bool:
    if name == "bandit" and not (isinstance(space := spaces_of(env)[0], Discrete) and space.n == 1):
        return False
    with suppress(InputError):
        return bool(wrapped(env, Ordeal(name, name, steps=1), 0))
    return False


def _name(thing: Any) -> str:
    thing = getattr(thing, "func", thing)
    return thing if isinstance(thing, str) else getattr(thing, "__name__", type(thing).__name__).strip("<>")
