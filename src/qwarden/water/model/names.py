"""Names as people type them: any case, with or without accents, and never two things under one name."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from qwarden.errors import InputError, suggest


def words(text: str) -> list[str]:
    """The runs of letters and digits in a text, without case or accents."""
    bare = "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return re.findall(r"[^\W_]+", re.sub("['’]", "", bare.casefold()))


def heading_words(heading: str) -> str:
    """A column's name as words that a pattern can match: "BreakDate" and "BREAK_DATE" give "break date"."""
    return " ".join(words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)))


def name_key(name: str) -> str:
    # Spreadsheets turn the zone 007 into 7, and data frames turn 7 into 7.0.
    if whole := re.fullmatch(r"0*(\d+)(?:[.,]0)?", name.strip()):
        return whole[1]
    return " ".join(words(name)) or name


def some(items: Iterable[object], most: int = 5) -> str:
    """A list for a message, cut short if it is long."""
    texts = [str(item) for item in items]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def listed(names: Sequence[str]) -> Sequence[str]:
    """One name may stand for a list of one."""
    return [names] if isinstance(names, str) else names


class PlaceNames(Sequence[str]):
    """Distinct names, in order. Those given more than once are numbered: "Park (1)", "Park (2)"."""

    def __init__(self, given: Sequence[str], noun: str = "zone") -> None:
        self.noun = noun
        self.shared = tuple(name for name, count in Counter(given).items() if count > 1)
        self._names = list(given)
        taken = set(given)
        for position, name in enumerate(given):
            if name in self.shared:
                numbered = (f"{name} ({number})" for number in range(1, len(given) + 2))
                self._names[position] = next(free for free in numbered if free not in taken)
                taken.add(self._names[position])
        self._exact = {name: position for position, name in enumerate(self._names)}
        self._given = given

    @cached_property
    def _folded(self) -> dict[str, set[int]]:
        folded = defaultdict(set)
        for position, spellings in enumerate(zip(self._given, self._names, strict=True)):
            for spelling in set(spellings):
                folded[name_key(spelling)].add(position)
        return folded

    def __len__(self) -> int:
        return len(self._names)

    def __getitem__(self, position):  # type: ignore[no-untyped-def]
        return self._names[position]

    def __contains__(self, name: object) -> bool:
        return name in self._exact

    def at(self, positions: Iterable[int]) -> tuple[str, ...]:
        return tuple(self._names[position] for position in positions)

    def match(self, name: str) -> int | None:
        """The position of a name, or None if it is unknown. A name that fits several is refused."""
        if name in self._exact:
            return self._exact[name]
        fits = sorted(self._folded.get(name_key(name), ()))
        if len(fits) > 1:
            raise InputError(f"{name!r} fits {len(fits)} names: {some(map(repr, self.at(fits)))}. Name one.")
        return fits[0] if fits else None

    def find(self, name: str, where: str = "") -> int:
        position = self.match(name)
        if position is None:
            hint = f"Did you mean 'link:{name}'?" if f"link:{name}" in self._exact else suggest(name, self._names)
            raise InputError(f"There is no {self.noun} {name!r}{where}. {hint}")
        return position
