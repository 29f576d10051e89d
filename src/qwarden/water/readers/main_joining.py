"""Find the main of each row of a log: the one whose ID it gives, or else the nearest line."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from pyproj import CRS

from qwarden.common.tables import column_key
from qwarden.errors import InputError
from qwarden.water.model.names import name_key, some
from qwarden.water.model.pipes import LINK
from qwarden.water.readers.columns import Columns, find_columns, named_column
from qwarden.water.readers.inventory import Listed
from qwarden.water.readers.layers import MapLayer
from qwarden.water.readers.main_columns import usual_columns
from qwarden.water.readers.points_in_zones import NOWHERE
from qwarden.water.readers.row_places import RowPlaces, find_points
from qwarden.water.readers.snapping import snap_rows

_NOT_A_MAIN = r"(?i)^(?!.*main).*(service|lateral|hydrant|valve|meter|curb)"
_NO_ID = ("", "0", "-1", "null", "none", "unknown", "n/a", "na")
_LEAST_MATCHED = 0.3  # of the rows that give an ID. Under it, the column is of some other ID


class Joiner:
    """A `RowPlacer` that remembers what else the log says of the mains."""

    def __init__(self, listed: Listed) -> None:
        self._listed = listed
        self.taken: dict[str, str] = {}  # the columns that only a log of mains is read by
        self.not_of_mains = self.unlisted = np.zeros(0, dtype=int)  # rows
        self.streets: pd.Series | None = None  # by row
        self.points_crs: CRS | None = None

    def __call__(self, table: pd.DataFrame, given: Columns, layer: MapLayer | None, crs: str | None) -> RowPlaces:
        mains = self._listed.mains
        link, place = self._by_id(table, given)
        if link is None and mains.plane is None:
            raise InputError(
                f"No column of the log holds the IDs of the mains ({some(mains.pipe_ids[:3])}, …), which have no "
                f"lines to be near to. Give `columns.link`, or `id_column`. The log has: {some(table.columns, 60)}."
            )
        has_id = ~table[link].str.casefold().isin(_NO_ID).to_numpy() if link else np.zeros(len(table), dtype=bool)
        found = replace(find_columns(table, given), zone=None, link=link)
        point, columns, system = find_points(table, given, found, layer, crs)
        self.points_crs = system

        # A row that names a pipe which is gone must not be laid on the one that took its place.
        kind = _column_of_kinds(table)
        other = table[kind].str.match(_NOT_A_MAIN).to_numpy(dtype=bool) if kind else np.zeros(len(table), dtype=bool)
        loose = ~has_id & ~other & ~np.isnan(point[:, 0])
        notes: tuple[str, ...] = ()
        if mains.plane is not None and (loose.any() or link is None):
            try:
                snapped = snap_rows(*_points_alone(table, columns, layer, loose), crs, mains)
                place[loose], notes = snapped.place, snapped.warnings
            except InputError as error:
                if link is None:
                    raise InputError(str(error).replace("network_options.crs", "mains_crs")) from None
        self.not_of_mains = table.index.to_numpy()[other]
        self.unlisted = table.index.to_numpy()[has_id & (place == NOWHERE) & ~other]
        street = next(iter(usual_columns(table.columns, "street")), None) if (mains.street == "").all() else None
        self.streets = table[street] if street else None
        self.taken = {role: name for role, name in (("kind", kind), ("street", street)) if name}
        return RowPlaces(np.where(other, NOWHERE, place), point, columns, notes)

    def _by_id(self, table: pd.DataFrame, given: Columns) -> tuple[str | None, np.ndarray]:
        """Of the log's and the mains' columns that are named as IDs, the pair that agrees most."""
        best: tuple[str | None, np.ndarray] = None, np.full(len(table), NOWHERE)
        if (given.x or given.point) and not given.link and self._listed.mains.plane is not None:
            return best
        names = [named_column(table, given.link)] if given.link else self.likely_ids(list(table.columns))
        for ids in self._listed.keys.values() if names else ():
            for name in names:
                place = match_ids(table[name], ids)
                given_ids = (~table[name].str.casefold().isin(_NO_ID)).sum()
                least = 0 if given.link else _LEAST_MATCHED * given_ids
                if (place != NOWHERE).sum() > max(least, (best[1] != NOWHERE).sum()):
                    best = name, place
            if (best[1] != NOWHERE).mean() > 0.5:
                break
        if given.link and best[0] is None:
            raise InputError(f"No value in {names[0]!r} is the ID of a main. Check `columns.link` and `id_column`.")
        return best

    def likely_ids(self, header: Sequence[str]) -> list[str]:
        """A bare "id" in a log is the break's own."""
        shared = {column_key(name) for name in self._listed.keys}
        same = [name for name in header if column_key(name) in shared and not usual_columns([name], "own id")]
        return list(dict.fromkeys([*same, *usual_columns(header, "id")]))


def match_ids(cells: pd.Series, ids: pd.Series) -> np.ndarray:
    """Where each cell is among the IDs, or NOWHERE. A spelling that is not exact must fit only one."""
    codes, distinct = pd.factorize(cells.str.removeprefix(LINK).to_numpy(dtype=object))

    def look_up(wanted: np.ndarray, among: pd.Series) -> np.ndarray:
        sole = np.flatnonzero(~among.duplicated(keep=False) & (among != ""))
        return np.append(sole, NOWHERE)[pd.Index(among.iloc[sole], dtype=object).get_indexer(wanted)]

    place = look_up(distinct, ids)
    if (missed := (place == NOWHERE) & (distinct != "")).any():
        place[missed] = look_up(
            np.array([name_key(cell) for cell in distinct[missed]], dtype=object), ids.map(name_key)
        )
    return place[codes]


def _column_of_kinds(table: pd.DataFrame) -> str | None:
    """One that gives many rows to mains, and so may give others to a service or a fitting."""
    names = usual_columns(table.columns, "kind")
    return next((name for name in names if table[name].str.contains("main(?!t)", case=False).mean() > 0.2), None)


def _points_alone(
    table: pd.DataFrame, columns: Columns, layer: MapLayer | None, rows: np.ndarray
) -> tuple[pd.DataFrame, Columns, MapLayer | None]:
    """Some rows with only their dates and points, so that no other column is taken for an ID."""
    from_layer = layer is not None and columns.point == "geometry"
    kept = (
        Columns(date=columns.date)
        if from_layer
        else Columns(date=columns.date, x=columns.x, y=columns.y, point=columns.point)
    )
    part = table.loc[rows, list(kept.taken().values())]
    return part, kept, replace(layer, fields=part, shapes=layer.shapes[rows]) if layer and from_layer else None
