"""Frozen results as JSON."""

import json
import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from datetime import date
from pathlib import Path
from typing import Any

NOT_IN_JSON = {"json": False}
"""Field metadata for bulky working data: `field(metadata=NOT_IN_JSON)`."""


def to_plain(value: Any) -> Any:
    """A result as dicts, lists, text and numbers. JSON has no NaN or infinity, so they become None."""
    if is_dataclass(value):
        return {f.name: to_plain(getattr(value, f.name)) for f in fields(value) if f.metadata.get("json", True)}
    if isinstance(value, Mapping):
        return {str(key): to_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_plain(item) for item in value]
    if hasattr(value, "tolist"):
        return to_plain(value.tolist())
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, date):
        return value.isoformat()
    return str(value) if isinstance(value, Path) else value


def to_json(result: Any) -> str:
    return json.dumps(to_plain(result), indent=2, allow_nan=False)
