"""A target as a table of `state, action`, with one row for each wanted action."""

from collections.abc import Callable

from qwarden.common.tables import TableSource
from qwarden.errors import InputError
from qwarden.poisoning.mdp.columns import cell_name, read_columns
from qwarden.poisoning.mdp.model import Label


def read_target(
    source: TableSource, encoding: str | None = None, tell: Callable[[str], object] = lambda note: None
) -> dict[Label, list[Label]]:
    """`tell` is given each note on how the table was read."""
    columns = read_columns(source, ("state", "action"), roles=("state", "action", "probability"), encoding=encoding)
    if columns.has("probability"):
        raise InputError(
            f"A target lists wanted actions, with no chances. Remove {columns.headings['probability']!r} from "
            f"{columns.name}, and the rows that are not wanted."
        )
    columns.refuse_look_alikes(["probability"])
    for note in columns.notes:
        tell(note)
    wishes: dict[Label, list[Label]] = {}
    for state, action in zip(columns.filled("state"), columns.filled("action"), strict=True):
        wishes.setdefault(cell_name(state), []).append(cell_name(action))
    return wishes
