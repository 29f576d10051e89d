"""How a long job tells its caller where it is."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called with the name of the current stage and the share of it that is done, from 0 to 1."""


def silent(stage: str, done: float) -> None:
    """The default: report nothing."""
