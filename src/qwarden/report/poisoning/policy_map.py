"""The optimal and the poisoned policy of a grid world, side by side."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Rectangle

from qwarden.common.words import number
from qwarden.poisoning.jobs.auditing import Audit
from qwarden.poisoning.mdp.model import Flags, GridLayout
from qwarden.report.page import BLUE, RED, data_uri, drawing

MAX_SIDE = 40
_NUMBERED_SIDE = 16
_SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])


def policy_map(audit: Audit) -> str | None:
    grid, optimal = audit.setting.mdp.grid, audit.certificate.solution.greedy
    if grid is None or audit.poisoned_policy is None or max(grid.rows, grid.columns) > MAX_SIDE:
        return None
    wide = grid.columns > 1.5 * grid.rows
    width = min(8.0, 0.9 * grid.columns * (1 if wide else 2))
    height = (2 if wide else 0.5) * width * grid.rows / grid.columns + (0.9 if wide else 0.5)
    with drawing(width=max(width, 5.0), height=height) as figure:
        left, right = figure.subplots(*((2, 1) if wide else (1, 2)))
        _draw(left, audit, grid, optimal, "Optimal")
        _draw(right, audit, grid, audit.poisoned_policy, f"Poisoned at Δ = {number(audit.breaking_budget)}")
        return data_uri(figure)


def _draw(axes: Axes, audit: Audit, grid: GridLayout, policy: Flags, title: str) -> None:
    mdp, optimal = audit.setting.mdp, audit.certificate.solution.greedy
    upright, level = np.arange(grid.columns + 1) - 0.5, np.arange(grid.rows + 1) - 0.5
    unused = np.column_stack(np.divmod(np.flatnonzero(~mdp.live), grid.columns)[::-1])
    axes.add_collection(PolyCollection(unused[:, None] + _SQUARE, facecolors="#c9ced4", linewidths=0))
    axes.hlines(level, upright[0], upright[-1], color="#dde1e5", linewidth=1, zorder=1, clip_on=False)
    axes.vlines(upright, level[0], level[-1], color="#dde1e5", linewidth=1, zorder=1, clip_on=False)
    for pairs, colour, thickness in ((policy & optimal, BLUE, 0.035), (policy & ~optimal, RED, 0.08)):
        states, actions = np.nonzero(pairs & mdp.live_pairs)
        (row, column), (down, right) = np.divmod(states, grid.columns), np.array(grid.moves)[actions].T
        shape: dict[str, Any] = {"width": thickness, "headwidth": 0.2 / thickness, "headlength": 0.16 / thickness}
        axes.quiver(
            column, row, right, down, color=colour, angles="xy", units="xy", scale_units="xy", scale=2.5,
            headaxislength=shape["headlength"], **shape,
        )  # fmt: skip

    def corner(state: int, text: str, across: float, **style: Any) -> None:
        row, column = divmod(state, grid.columns)
        axes.text(column + across, row - 0.42, text, va="top", in_layout=False, **style)

    for state in range(mdp.n_states) if grid.columns <= _NUMBERED_SIDE else ():
        corner(state, str(state), -0.43, fontsize=6, color="#55606e")
    for marked, letter in ((np.flatnonzero(mdp.start), "S"), (grid.goals, "G")):
        for cell in marked:
            corner(int(cell), letter, 0.43, ha="right", weight="bold", fontsize=9)
    for row, column in zip(*np.divmod(audit.goal.states, grid.columns), strict=True):
        axes.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, fill=False, linewidth=2, clip_on=False))
    axes.set(title=title, aspect="equal", xlim=(-0.5, grid.columns - 0.5), ylim=(grid.rows - 0.5, -0.5))
    axes.set_axis_off()
