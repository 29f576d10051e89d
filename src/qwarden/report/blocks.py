"""A summary is a list of paragraphs and tables. A terminal and a page each set it in their own way."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_WIDTH = 100


class Rows(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


Block = str | Rows | None
"""None is left out."""


def as_text(blocks: Iterable[Block]) -> str:
    return "\n\n".join(_table(block) if isinstance(block, Rows) else _wrapped(block) for block in blocks if block)


def _table(table: Rows) -> str:
    lines = [table.header, *table.rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  " + "  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH, break_on_hyphens=False, break_long_words=False)
