"""`files` holds a small file of each stored format, as release 0.1.0 wrote it. None of them is ever edited."""

from pathlib import Path

FILES = Path(__file__).parent / "files"


def keys_of(value, path=""):
    """Every path of keys in a JSON value."""
    if isinstance(value, dict):
        return {each for key, item in value.items() for each in {f"{path}/{key}", *keys_of(item, f"{path}/{key}")}}
    return {each for item in value for each in keys_of(item, path)} if isinstance(value, list) else set()
