"""Read a saved campaign. Compiled code checks no index, so every one is checked here."""

from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, BaseModel, Field, FiniteFloat, ValidationError

from qwarden.errors import InputError
from qwarden.poisoning.attacks.search.campaign import Campaign, FaaGoal, Phase, Switch, Tactic
from qwarden.poisoning.options import Limits
from qwarden.poisoning.simulation.driver import MAX_STEPS

_Shares = Annotated[list[list[Annotated[float, Field(ge=-1, le=1)]]], AfterValidator(np.array)]
_Flags = Annotated[list[list[bool]], AfterValidator(np.array)]
_Count = Annotated[int, Field(ge=0, le=MAX_STEPS)]


class _StoredSwitch(BaseModel):
    states: Annotated[list[_Count], Field(min_length=1), AfterValidator(np.array)]
    wanted: _Flags
    levels: Annotated[list[FiniteFloat], AfterValidator(np.array)]
    by_rivals: bool
    lifted: _Shares
    held: _Shares


class _StoredFaaGoal(BaseModel):
    wanted: _Flags
    epsilon: Annotated[float, Field(ge=0, le=1)]


class _StoredPhase(BaseModel):
    start: _Count
    words: str
    table: _Shares
    switch: _StoredSwitch | None = None
    faa: _StoredFaaGoal | None = None


class _StoredCampaign(BaseModel):
    format: Literal[1]
    world: str
    budget: Annotated[FiniteFloat, Field(ge=0)]
    steps: _Count
    limits: Limits
    phases: Annotated[list[_StoredPhase], Field(min_length=1)]


def read_campaign(path: Path) -> Campaign:
    try:
        return _campaign(_StoredCampaign.model_validate_json(path.read_bytes()))
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{' '.join(map(str, first['loc'][:3]))}: {first['msg']}".strip(": ")
    except ValueError as error:
        cause = str(error)
    raise InputError(f"{path.name} is not an attack as `search` saves one ({cause}).")


def _campaign(stored: _StoredCampaign) -> Campaign:
    starts, shape = [phase.start for phase in stored.phases], np.shape(stored.phases[0].table)
    if starts[0] or starts != sorted(starts):
        raise ValueError("its phases must start at step 0, and be in order")
    phases = tuple(Phase(phase.start, _tactic(phase, shape)) for phase in stored.phases)
    return Campaign(world=stored.world, budget=stored.budget, steps=stored.steps, limits=stored.limits, phases=phases)


def _tactic(stored: _StoredPhase, shape: tuple[int, ...]) -> Tactic:
    switch = Switch(**dict(stored.switch)) if stored.switch else None
    faa = FaaGoal(**dict(stored.faa)) if stored.faa else None
    tables = [stored.table, *((switch.lifted, switch.held) if switch else ()), *((faa.wanted,) if faa else ())]
    if len(shape) != 2 or {np.shape(table) for table in tables} != {shape}:
        raise ValueError("its tables differ in shape")
    if switch and not (
        switch.states.max() < shape[0]
        and switch.levels.shape == switch.states.shape
        and switch.wanted.shape == (len(switch.states), shape[1])
    ):
        raise ValueError("what it watches does not fit its tables")
    return Tactic(stored.words, np.asarray(stored.table), switch, faa)
