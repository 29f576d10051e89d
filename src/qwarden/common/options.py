"""A setting is declared once, on its dataclass. The command line, studies and reports all read it from there."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

Settings = TypeVar("Settings")


@dataclass(frozen=True)
class Option:
    name: str  # outside Python
    kind: type
    metavar: str
    summary: str
    default: Any


def option(default: Any, kind: type, metavar: str, summary: str, *, name: str = "") -> Any:
    """A dataclass field that users also set from outside Python, under its own name or under `name`."""
    return field(default=default, metadata={"option": Option(name, kind, metavar, summary, default)})


def options_of(settings: Any) -> dict[str, Option]:
    """By the name of the field."""
    declared = {each.name: each.metadata["option"] for each in fields(settings) if "option" in each.metadata}
    return {key: replace(each, name=each.name or key) for key, each in declared.items()}


def from_options(kind: type[Settings], values: Mapping[str, Any]) -> Settings:
    return kind(**{key: values[each.name] for key, each in options_of(kind).items() if each.name in values})


def as_options(settings: Any) -> dict[str, Any]:
    return {each.name: getattr(settings, key) for key, each in options_of(settings).items()}


def command_line(words: Iterable[str], settings: Iterable[tuple[str, Any]]) -> str:
    """Each setting is spelt as the command line spells any keyword."""
    given = (f"--{name.replace('_', '-')}={value}" for name, value in settings if value is not None)
    return shlex.join(["qwarden", *words, *given])
