"""Options that several commands share are written once, as a dataclass, and spliced into each."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Annotated, Any

import typer

from qwarden.cli.terminal import refusing_bad_input
from qwarden.common.options import options_of


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each dataclass parameter as its fields, and hand the command the dataclass."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {name: each.annotation for name, each in own.items() if is_dataclass(each.annotation)}
    members = {name: _members(group) for name, group in groups.items()}

    @wraps(command)
    def spliced(**options: Any) -> None:
        with refusing_bad_input():
            built = {
                name: group(**{key: options.pop(each.name) for key, each in members[name].items()})
                for name, group in groups.items()
            }
        command(**built, **options)

    flat = [
        member.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, each in own.items()
        for member in (members[name].values() if name in groups else [each])
    ]
    spliced.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    spliced.__annotations__ = {each.name: each.annotation for each in flat}
    return spliced


def _members(group: type) -> dict[str, inspect.Parameter]:
    """By field. A group of the library's declares its options, and one of the command line's annotates them."""
    declared = {
        key: inspect.Parameter(
            each.name,
            inspect.Parameter.KEYWORD_ONLY,
            default=each.default,
            annotation=Annotated[each.kind, typer.Option(help=each.summary, metavar=each.metavar)],
        )
        for key, each in options_of(group).items()
    }
    return declared or dict(inspect.signature(group).parameters)
