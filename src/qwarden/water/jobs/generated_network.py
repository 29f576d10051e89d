"""A generated EPANET model, to try the network jobs without a download. Nothing in it is real.

A works pumps into the west of a grid of streets, and a tank stands on the hill to the east. The hospital is at the
end of a spur. The Heights hang from one main, with a tie to the grid that is kept closed.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

_COLUMNS, _ROWS, _BLOCK = 9, 7, 250.0
_TRUNK_ROW = 3
_DAY = "0.5 0.4 0.4 0.4 0.5 0.8 1.3 1.6 1.4 1.2 1.1 1.1 1.1 1.0 1.0 1.0 1.1 1.3 1.5 1.4 1.1 0.9 0.7 0.6"
# Name, place in blocks, elevation and demand.
_OUTLYING = (
    ("Station", -1, 3, 10, 0), ("Spur", 4, -1, 18, 0), ("Hospital", 4.6, -1.7, 18, 4),
    ("Heights-1", 5, 7, 28, 1.5), ("Heights-2", 6, 7.3, 30, 1.5), ("Heights-3", 7, 7, 30, 1.5),
)  # fmt: skip
_NAMED_PIPES = (
    ("Trunk", "Station", "J-1-4", 350, "Open"), ("Riser", "J-9-4", "Hill", 250, "Open"),
    ("Spur-1", "J-5-1", "Spur", 150, "Open"), ("Spur-2", "Spur", "Hospital", 150, "Open"),
    ("Heights-main", "J-6-7", "Heights-1", 150, "Open"), ("Heights-A", "Heights-1", "Heights-2", 100, "Open"),
    ("Heights-B", "Heights-2", "Heights-3", 100, "Open"), ("Tie", "J-8-7", "Heights-3", 100, "Closed"),
)  # fmt: skip


def generated_network() -> str:
    """The text of the `.inp` file, which is always the same."""
    random = np.random.default_rng(0)
    grid = [
        (
            _junction(x, y),
            random.normal(x, 0.1),
            random.normal(y, 0.1),
            10 + 2 * x + y,
            round(random.uniform(0.4, 1.2), 2),
        )
        for x, y in product(range(_COLUMNS), range(_ROWS))
    ]
    junctions = [*grid, *_OUTLYING]
    places = [*((name, x, y) for name, x, y, _, _ in junctions), ("Works", -1.7, 3), ("Hill", 9.2, 3.4)]
    at = {name: np.round(_BLOCK * np.array([x + 2, y + 2])) for name, x, y in places}
    sections = {
        "TITLE": ["A generated town. Nothing in it is real."],
        "JUNCTIONS": [f"{name} {height} {demand} Day" for name, _, _, height, demand in junctions],
        "RESERVOIRS": ["Works 15"],
        "TANKS": ["Hill 58 4 0.5 7 18 0"],
        "PIPES": [
            f"{name} {start} {end} {np.linalg.norm(at[start] - at[end]):.0f} {diameter} 110 0 {status}"
            for name, start, end, diameter, status in (*_streets(), *_NAMED_PIPES)
        ],
        "PUMPS": ["Pump Works Station HEAD Lift"],
        "CURVES": ["Lift 65 52"],
        "PATTERNS": [f"Day {_DAY}"],
        "TIMES": ["Duration 24:00"],
        "OPTIONS": ["Units LPS"],
        "COORDINATES": [f"{name} {x:.0f} {y:.0f}" for name, (x, y) in at.items()],
    }
    return "".join(f"[{name}]\n" + "\n".join(lines) + "\n\n" for name, lines in sections.items()) + "[END]\n"


def _junction(x: int, y: int) -> str:
    return f"J-{x + 1}-{y + 1}"


def _streets() -> Iterator[tuple[str, str, str, int, str]]:
    """Every street from west to east, and every other one from south to north."""
    across = [((x, y), (x + 1, y)) for y, x in product(range(_ROWS), range(_COLUMNS - 1))]
    up = [((x, y), (x, y + 1)) for x, y in product(range(0, _COLUMNS, 2), range(_ROWS - 1))]
    for number, (start, end) in enumerate(across + up, start=1):
        diameter = 250 if start[1] == end[1] == _TRUNK_ROW else 100
        yield f"P-{number}", _junction(*start), _junction(*end), diameter, "Open"
