"""The errors that a user can mend, and the words that help them do it."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec


class InputError(ValueError):
    """Bad input. The message names the cause and, where there is one, the remedy."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence to follow "unknown name": the nearest valid choices, or else the first few."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if nearest := get_close_matches(word.casefold(), by_folded, n=3):
        return f"Did you mean {' or '.join(repr(by_folded[match]) for match in nearest)}?"
    names = list(by_folded.values())
    return f"The choices are {', '.join(names[:8])}{', …' if len(names) > 8 else '.'}"


def require_extra(extra: str, *modules: str) -> None:
    """Stop with the install line unless the modules of an optional extra are there."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise InputError(f'This needs {", ".join(missing)}. In the qwarden folder, run: pip install ".[{extra}]"')
