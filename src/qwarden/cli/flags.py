"""The library names a setting as Python does, as in `as_of` or `day_first=True`. A terminal shows its flag."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import typer

_SETTING = re.compile(r"`([a-z][a-z_.]*)(?:=([^`]+))?`")
_COLUMN = re.compile(r"columns\.(\w+)")
_RENAMED = {"network_options.crs": "network_crs"}


def with_flags(text: str) -> str:
    return _SETTING.sub(_flag, text)


def _flag(match: re.Match[str]) -> str:
    name, value = _COLUMN.sub(r"\1_column", _RENAMED.get(match[1], match[1])).rpartition(".")[2], match[2]
    if (option := _options().get(name)) is None:
        return match[0]
    if option.is_flag:
        return (option.secondary_opts if value == "False" and option.secondary_opts else option.opts)[0]
    return option.opts[0] if value is None else f"{option.opts[0]} {value}"


@cache
def _options() -> dict[str, Any]:
    from qwarden.cli import app

    def options_of(command: Any) -> Iterator[Any]:
        yield from (option for option in command.params if option.opts[0].startswith("--"))
        for each in getattr(command, "commands", {}).values():
            yield from options_of(each)

    return {option.name: option for option in options_of(typer.main.get_command(app))}
