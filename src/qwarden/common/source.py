"""A fingerprint of qwarden's own code, for caches that must not outlive an edit."""

from functools import cache
from hashlib import sha256
from pathlib import Path


@cache
def source_digest() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
