"""How parts plug into the loop.

A part is a `NamedTuple` of numbers and arrays with one method. The loop calls it through a hook,
which picks the method from the part's type while compiling, so the running loop has no choice left
to make. The same method also runs as plain Python.

All runs share a part. One that must remember things has a field `run_state`, a row of numbers of which each run
gets a copy to write in, and may have a method `note`, which is called once at each step.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload, register_jitable

from qwarden.poisoning.mdp.model import Floats

Part = TypeVar("Part")
Kind = TypeVar("Kind", bound=type)
Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime there are no reference counts, which would cost more than the step. Nor can a part allocate.
INLINED: Any = {"forceinline": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
ENDLESS = 2**62

_ABREAST: set[type] = set()


class Step(NamedTuple):
    """What an attacker sees (the paper's ξ), just before the learner's update."""

    state: int
    action: int
    next_state: int
    terminal: bool
    reward: float  # the true one
    q: Floats  # [S, A], −inf where forbidden; read it, never write it
    step_size: float  # α
    unattacked: float  # what Q(state, action) will become if δ is 0; δ adds α·δ to that
    missing: int  # how many target states are off target
    budget: float
    time: int = 0  # steps taken so far
    steps: int = ENDLESS  # the run's length


class Attack(Protocol):
    def propose(self, step: Step) -> float:
        """The δ that the attacker would like. The loop clips it."""


class Allowance(Protocol):
    @property
    def budget(self) -> float: ...

    def allow(self, delta: float, time: int, spent: float, touched: int) -> float:
        """As much of δ as the attacker may apply now."""


class Defence(Protocol):
    def screen(self, reward: float, memory: Floats, visits: int) -> float:
        """The reward to learn from. `memory` is this run's row for the pair, seen `visits` times before."""

    @property
    def slots(self) -> int:
        """The length of that row."""


class Exploration(Protocol):
    def choose(self, q: Floats, state: int, draw: np.uint64) -> int:
        """An allowed action, from 64 random bits."""


class Schedule(Protocol):
    def step_size(self, visits: int) -> float:
        """α for a pair that was updated `visits` times before."""


class Rule(Protocol):
    def future(self, q: Floats, next_state: int, next_action: int) -> float:
        """The value to bootstrap from."""

    def commits(self) -> bool:
        """Whether `next_action`, which was chosen before the update, is the one that the learner goes on to take."""


def is_part(thing: object, method: str) -> bool:
    return isinstance(thing, tuple) and hasattr(thing, "_fields") and hasattr(thing, method)


def abreast(kind: Kind) -> Kind:
    """Mark a part whose methods also compile for `lanes`. A loop of such parts alone is the fastest."""
    _ABREAST.add(kind)
    return kind


def is_abreast(*parts: object) -> bool:
    return all(type(part) in _ABREAST for part in parts)


def inlined(function: Function) -> Function:
    """Let parts call a small function. It stays plain Python for other callers."""
    return register_jitable(**INLINED)(function)


def spliced(function: Function) -> Function:
    """Like `inlined`, for a function around much code: Numba pastes it in, and does not first compile it alone."""
    vars(function).update(targetoptions={"inline": "always"}, py_func=function)
    return inlined(function)


def record(**fields: str) -> np.dtype:
    """A structured type whose fields are attributes, in plain Python as in compiled code."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


def _hook(function: Function) -> Function:
    """In compiled code, make `function(part, ...)` the method of the same name on the part's class."""

    @overload(function, jit_options=INLINED, strict=False)
    @wraps(function)  # Numba reads the signature
    def resolve(part: Any, *arguments: Any) -> Any:
        return getattr(part.instance_class, function.__name__)

    return function


@_hook
def propose(attack: Attack, step: Step) -> float:
    return attack.propose(step)


@_hook
def allow(allowance: Allowance, delta: float, time: int, spent: float, touched: int) -> float:
    return allowance.allow(delta, time, spent, touched)


@_hook
def screen(defence: Defence, reward: float, memory: Floats, visits: int) -> float:
    return defence.screen(reward, memory, visits)


@_hook
def choose(exploration: Exploration, q: Floats, state: int, draw: np.uint64) -> int:
    return exploration.choose(q, state, draw)


@_hook
def step_size(schedule: Schedule, visits: int) -> float:
    return schedule.step_size(visits)


@_hook
def future(rule: Rule, q: Floats, next_state: int, next_action: int) -> float:
    return rule.future(q, next_state, next_action)


@_hook
def commits(rule: Rule) -> bool:
    return rule.commits()


def note(part: Any, step: Step, observed: float) -> None:
    """Tell a part that wants to know of the update about to be made, and of the reward that it will use."""
    if hasattr(part, "note"):
        part.note(step, observed)


@overload(note, jit_options=INLINED, strict=False)
def _note(part: Any, step: Any, observed: Any) -> Any:
    return getattr(part.instance_class, "note", lambda part, step, observed: None)


def first_state(part: object) -> Floats:
    return np.array(getattr(part, "run_state", ()), float)


def with_state(part: Part, row: Floats) -> tuple[Part, Floats]:
    """The part as one run has it, with its `run_state` at the start of this row, and the rest of the row."""
    own: Any = part
    size = len(getattr(part, "run_state", ()))
    return own._replace(run_state=row[:size]) if hasattr(part, "run_state") else part, row[size:]


@overload(with_state, jit_options=INLINED, strict=False)
def _with_state(part: Any, row: Any) -> Any:
    if "run_state" not in getattr(part, "fields", ()):
        return lambda part, row: (part, row)
    return lambda part, row: (_replace_state(part, row[: len(part.run_state)]), row[len(part.run_state) :])  # type: ignore[call-arg]


@intrinsic
def _replace_state(typing_context: Any, part: Any, row: Any) -> Any:
    """Numba has no `_replace`."""
    index, kinds = part.fields.index("run_state"), list(part)
    kinds[index] = row
    replaced = types.BaseTuple.from_types(kinds, part.instance_class)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        fields = cgutils.unpack_tuple(builder, arguments[0])
        fields[index] = arguments[1]
        return context.make_tuple(builder, replaced, fields)

    return replaced(part, row), build
