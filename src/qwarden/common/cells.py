"""Finished pieces of a long job, kept on disk so that a stopped one goes on from where it was."""

import json
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import TypeAdapter

from qwarden.common.outputs import write_text
from qwarden.common.results import to_plain

FORMAT_VERSION = 1
Record = TypeVar("Record")


class CellStore(Generic[Record]):
    """One JSON file for each record, which is a dataclass."""

    def __init__(self, out: Path, kind: type[Record]) -> None:
        self.folder, self._checker = out / "cells", TypeAdapter(kind)
        self.folder.mkdir(parents=True, exist_ok=True)

    def load(self, key: str) -> Record | None:
        """None for a cell that is absent, damaged or of another format: it is simply run again."""
        try:
            stored = json.loads((self.folder / f"{key}.json").read_bytes())
            return self._checker.validate_python(stored) if stored["format"] == FORMAT_VERSION else None
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None

    def save(self, key: str, record: Record) -> None:
        write_text(self.folder / f"{key}.json", json.dumps({"format": FORMAT_VERSION} | to_plain(record)))
