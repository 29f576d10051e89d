"""Plain arrays in `.npz` files."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from qwarden.common.outputs import replacing
from qwarden.errors import InputError

MAX_UNPACKED_BYTES = 4 * 2**30


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """Every array of an `.npz` file, under its name in lower case. Pickled objects are refused."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError(f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**30} GiB")
            # A damaged length makes a comment of the entries that follow, and they would be lost in silence.
            if any(b"PK\1\2" in member.comment + member.extra for member in archive.infolist()):
                raise ValueError("its list of arrays is damaged")
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            return {key.lower(): np.asarray(stored[key]) for key in stored.files}
    except (FileNotFoundError, PermissionError):
        raise
    except Exception as error:  # damage can surface from the archive, any decompressor, or the parser of a header
        raise InputError(f"{path.name} cannot be read as an .npz file of plain arrays: {error}.") from None


def write_arrays(path: Path, arrays: dict[str, Any]) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)
