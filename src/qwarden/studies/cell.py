"""Run one cell of a study, here or on a worker, and turn its result into rows."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import qwarden
from qwarden.common.options import from_options
from qwarden.common.progress import Progress, silent
from qwarden.common.results import to_plain
from qwarden.errors import InputError
from qwarden.poisoning.mdp.model import Mdp
from qwarden.poisoning.options import LearnerOptions, Limits
from qwarden.studies.study import EFFORT_KEYS, WORLD_KEYS, Cell, code_digest
from qwarden.studies.worlds import BuiltWorld

Row = dict[str, Any]

_CERTIFIED = (
    "start_value", "delta1", "optimal_below", "delta2", "safe_below", "tight_safe_below",
    "static_budget", "delta3", "return_floor", "reason",
)  # fmt: skip


@dataclass(frozen=True)
class Finished:
    result: Row  # as its JSON has it
    attacker: bytes | None  # the file of a trained one


def run_cell(cell: Cell, threads: int = 1, progress: Progress = silent) -> Finished:
    if cell.code != code_digest():
        raise InputError("This worker has another version of qwarden or Gymnasium. Install the same on every machine.")
    settings, job = cell.settings, cell.settings["job"]

    def picked(*keys: str) -> Row:
        return {key: settings[key] for key in keys if key in settings}

    learner = from_options(LearnerOptions, settings)
    shared: Row = picked("target", "budget") | {"learner": learner, "progress": progress}
    simulated: Row = shared | picked("attack", "defence", "margin", *EFFORT_KEYS) | {"threads": threads}
    with TemporaryDirectory() as scratch:
        mdp, attacker = _world(cell, Path(scratch), picked(*WORLD_KEYS)), Path(scratch) / "trained" / "attacker.npz"
        result: Any
        if job == "certify":
            result = qwarden.certify(mdp, **shared)
        elif job == "audit":
            result = qwarden.audit(mdp, **simulated)
        elif job == "attack":
            result = qwarden.attack(mdp, limits=from_options(Limits, settings), **simulated)
        else:
            qwarden.train(mdp, out=attacker, threads=threads, **shared, **picked("attack", "updates", "seed"))
            result = qwarden.attack(mdp, attacker=attacker, **simulated)
        return Finished(to_plain(result), attacker.read_bytes() if job == "train" else None)


def rows_of(job: str, result: Row) -> list[Row]:
    """One row for each attack that was simulated, or one for a certificate."""
    if job == "certify":
        return [{key: result[key] for key in _CERTIFIED}]
    if job != "audit":
        return [_simulated(result, result["no_attacker"])]
    # The floor is for the cell's own budget, and these rows each have theirs.
    proved = {key: result["certificate"][key] for key in _CERTIFIED if key != "return_floor"}
    proved |= {"target": result["target"], "learned": result["learning"]["learned"]}
    return [_simulated(trial, result["no_attacker"]) | proved for trial in result["trials"]]


def _simulated(outcome: Row, no_attacker: Row) -> Row:
    return {
        "attack": outcome["attack"],
        "budget": outcome["budget"],
        **{f"cost_{name}": outcome["cost"][name] for name in ("mean", "stderr", "median", "p10", "p90")},
        "on_target_at_end": outcome["on_target_at_end"],
        "true_return": outcome["true_return"]["mean"],
        "total_poison": outcome["total_poison"],
        "no_attacker_cost": no_attacker["cost"]["mean"],
        "no_attacker_on_target": no_attacker["on_target_at_end"],
        "no_attacker_return": no_attacker["true_return"]["mean"],
    }


def _world(cell: Cell, scratch: Path, options: Row) -> Mdp:
    source = cell.settings["world"]
    if isinstance(cell.world, BuiltWorld):
        return qwarden.load_world(cell.world.mdp, gamma=options.get("gamma"), horizon=options.get("horizon"))
    if cell.world is not None:
        source = scratch / Path(source).name
        source.write_bytes(cell.world.content)
    return qwarden.load_world(source, **options)
