"""Which job's results a folder holds, and which of its files they are."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path, PureWindowsPath

MANIFEST, PAGE = ".qwarden.json", "report.html"
FORMAT_VERSION = 1

# Version 0.1 wrote no manifest. Its jobs are known by a key of their JSON, of which the first that is there tells.
_TELLING_KEYS = {
    "sections": "reproduce", "verdict": "audit", "no_attacker": "attack", "trials": "defend", "pairs_changed": "harden",
    "speedup": "teach", "checks": "train", "delta1": "certify", "models": "backtest", "divert": "routeaudit",
}  # fmt: skip
_FIGURES = ("ablation", "budgets", "lengths", "map-236", "map-512", "operators", "q-change", "zones")
_PLAN_FILES = ("plan.json", "plan.geojson", "route.geojson", "route.csv", "forecast.csv", "isolate.csv", "dropped.csv")


@dataclass(frozen=True)
class Manifest:
    job: str
    files: tuple[str, ...]

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT_VERSION} | asdict(self), indent=2)


def read_manifest(folder: Path) -> Manifest | None:
    """With only the files that are still there. None if there are none."""
    found = _stored(folder) or _deduced(folder)
    files = tuple(name for name in found.files if _is_inside(name) and (folder / name).is_file()) if found else ()
    return Manifest(found.job, files) if found and files else None


def _stored(folder: Path) -> Manifest | None:
    stored = _json(folder / MANIFEST)
    if stored.get("format") == FORMAT_VERSION and isinstance(stored.get("files"), list):
        return Manifest(str(stored.get("job")), tuple(map(str, stored["files"])))
    return None


def _deduced(folder: Path) -> Manifest | None:
    page = b""
    with suppress(OSError):
        page = (folder / PAGE).read_bytes()
    own_page = (PAGE,) if b"<footer>Made by qwarden" in page else ()
    if {"format", "route", "isolate"} <= _json(folder / "plan.json").keys():
        return Manifest("water plan", (*own_page, *_PLAN_FILES))
    if not own_page:
        return None
    result = _json(folder / "result.json")
    job = next((job for key, job in _TELLING_KEYS.items() if key in result), None)
    if job == "reproduce":
        return Manifest(job, (PAGE, "result.json", "claims.md", *(f"figures/{name}.svg" for name in _FIGURES)))
    if not result and (folder / "results.csv").exists():
        return Manifest("sweep", (PAGE, "results.csv", "results.parquet"))
    return Manifest(job or "another job", (PAGE, "result.json"))


def _is_inside(name: str) -> bool:
    """A folder may come from anyone, and its manifest must not have us remove what lies elsewhere."""
    path = PureWindowsPath(name)  # which knows both separators
    return not path.anchor and ".." not in path.parts


def _json(path: Path) -> dict:
    with suppress(OSError, ValueError):
        if isinstance(stored := json.loads(path.read_bytes()), dict):
            return stored
    return {}
