"""A pipe's material, diameter, length and year laid, as the columns of a regression."""

import numpy as np
import pandas as pd
from scipy import sparse

from qwarden.water.model.pipes import Build

_MOST_MATERIALS = 30
_KNOT_YEARS = 10
_FIRM, _LOOSE = 0.5, 1.0  # prior standard deviations of a coefficient
_LENGTH_POWER = 0.25  # the same for length, as breaks are nearly in proportion to it


class Features:
    """The scales come from the pipes that it is made with, so that other pipes can be described in the same terms."""

    def __init__(self, length: np.ndarray, build: Build) -> None:
        by_length = pd.Series(length).groupby(build.material).sum().sort_values(ascending=False, kind="stable")
        self._materials = by_length.index[:_MOST_MATERIALS]
        self._usual_length = np.average(np.log(length), weights=length)
        sized, dated = build.diameter[~np.isnan(build.diameter)], build.laid[~np.isnan(build.laid)]
        self._usual_diameter = np.median(sized) if len(sized) else 1.0
        first, last = (dated.min(), dated.max()) if len(dated) else (0, 0)
        self._knots = np.arange(first // _KNOT_YEARS, last // _KNOT_YEARS + 2) * _KNOT_YEARS
        sizes = {"material": len(self._materials) + 1, "diameter": 2, "length": 1, "laid": len(self._knots) + 1}
        ends = np.cumsum(list(sizes.values()))
        self.columns = {name: slice(end - size, end) for (name, size), end in zip(sizes.items(), ends, strict=True)}

    def of(self, length: np.ndarray, build: Build) -> sparse.csr_array:
        """(pipes, features) The year laid is piecewise linear. What is unknown, or a rare material, has a column."""
        material = self._materials.get_indexer(build.material) % (len(self._materials) + 1)
        unsized, undated = np.isnan(build.diameter), np.isnan(build.laid)
        along = np.where(undated, len(self._knots), (build.laid - self._knots[0]) / _KNOT_YEARS)
        knot, diameter, laid = along.astype(int), self.columns["diameter"].start, self.columns["laid"].start
        entries = (
            (material, 1.0),
            (diameter + unsized, np.where(unsized, 1.0, np.log(build.diameter / self._usual_diameter))),
            (self.columns["length"].start, np.log(length) - self._usual_length),
            (laid + knot, 1 - along % 1),
            (laid + knot + ~undated, along % 1),
        )
        column, value = (np.column_stack(np.broadcast_arrays(*part)).ravel() for part in zip(*entries, strict=True))
        starts = len(entries) * np.arange(len(length) + 1)
        return sparse.csr_array((value, column, starts), shape=(len(length), self.columns["laid"].stop))

    def prior_precision(self) -> np.ndarray:
        """Each coefficient is drawn towards 0, and each decade towards the next, so thin classes say little."""
        precision = np.eye(self.columns["laid"].stop) / _LOOSE**2
        precision[self.columns["length"], self.columns["length"]] = 1 / _LENGTH_POWER**2
        knots = slice(self.columns["laid"].start, -1)
        steps = np.diff(np.eye(len(self._knots)), axis=0)
        precision[knots, knots] = steps.T @ steps / _FIRM**2 + np.eye(len(self._knots)) / (3 * _LOOSE) ** 2
        return precision
