"""Options that several commands share are written once, as a dataclass, and spliced into each."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Any


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each dataclass parameter as its fields, and hand the command the dataclass."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {name: each.annotation for name, each in own.items() if is_dataclass(each.annotation)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def spliced(**options: Any) -> None:
        built = {name: group(**{key: options.pop(key) for key in members[name]}) for name, group in groups.items()}
        command(**built, **options)

    flat = [
        member.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, each in own.items()
        for member in (members[name].values() if name in groups else [each])
    ]
    spliced.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    spliced.__annotations__ = {each.name: each.annotation for each in flat}
    return spliced
