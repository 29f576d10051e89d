"""How a result looks in a notebook. A result has only to inherit `Shown`."""

from dataclasses import fields
from datetime import date
from importlib import import_module
from typing import TYPE_CHECKING, Any

from qwarden.common.words import number

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_WIDTH = 200


class Shown:
    def __init_subclass__(cls) -> None:
        # A dataclass writes its own, of every field, unless the class itself has one.
        cls.__repr__ = Shown.__repr__  # type: ignore[method-assign]

    def __repr__(self) -> str:
        words = ", ".join(f"{key}={_short(value)}" for key, value in self._headline().items())
        return f"<{type(self).__name__} {words if len(words) <= _WIDTH else words[: _WIDTH - 1] + '…'}>"

    def _headline(self) -> dict[str, Any]:
        """What its `repr` shows: by default, where it is from, its first few plain figures, and what is tolerated."""
        own: Any = self
        setting, tolerated = getattr(own, "setting", None), getattr(own, "tolerated", None)
        shown = {"world": setting.world, "gamma": setting.gamma} if hasattr(setting, "world") else {}  # type: ignore[union-attr]
        if tolerated:
            learned = own.learning.learned
            return shown | {"learned": learned, "tolerated": tolerated.budget, "broken_at": tolerated.broken_at}
        values = ((each.name, getattr(own, each.name)) for each in fields(own) if each.repr and each.name != "format")
        plain = [
            (key, value)
            for key, value in values
            if isinstance(value, int | float | str | date) or hasattr(value, "stderr")
        ]
        return shown | dict(plain[:4])

    def _repr_html_(self) -> str:
        return _views().html_of(self)

    def to_frame(self) -> "pd.DataFrame":
        """Its main table."""
        return _views().frame_of(self)

    def plot(self) -> "Figure":
        """Its main figure."""
        return _views().figure_of(self)


def _short(value: Any) -> str:
    return number(value) if isinstance(value, float) else repr(str(value)) if isinstance(value, str) else str(value)


def _views() -> Any:
    """Drawing belongs to `report`, which knows of every result, and is loaded only when someone looks."""
    return import_module("qwarden.report.notebook")
