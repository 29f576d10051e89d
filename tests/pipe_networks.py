"""The networks that the water tests share."""

from importlib.util import find_spec
from pathlib import Path

import pytest

#  R ─pump→ A ─ab, ab2─ B ─bc─ C ─cé─ É        ad is a check valve towards D, and bd starts closed.
#           └──ad→ D ───dc─────┘
SMALL = """[TITLE]
Réseau d'essai
[JUNCTIONS]
A 0 0
B 0 1
C 0 1
D 0 1
É 0 1
[RESERVOIRS]
R 10
[PIPES]
ab A B 100 200 100 0 Open
ab2 A B 150 200 100 0 Open
bc B C 100 200 100 0 Open
ad A D 100 200 100 0 CV
dc D C 400 200 100 0 Open
bd B D 10 200 100 0 Closed
cé C É 100 200 100 0 Open
[PUMPS]
pump R A HEAD lift
[CURVES]
lift 10 30
[RULES]
RULE 1
IF SYSTEM TIME >= 2
THEN PIPE bd STATUS IS OPEN
AND PIPE ab2 STATUS IS OPEN
[OPTIONS]
UNITS LPS
[COORDINATES]
R 499900 5540000
A 500000 5540000
B 500100 5540000
C 500200 5540000
D 500000 5539900
É 500300 5540000
[END]
"""
OLD_BREAK = "date,pipe,status\n2020-01-01,cé,repaired\n"
PUBLIC = {
    **{name: ("wntr", f"library/networks/{name}.inp") for name in ("Net3", "Net6", "ky4", "ky10")},
    "L-TOWN": ("epyt", "networks/L-TOWN.inp"),
    "Micropolis": ("epyt", "networks/asce-tf-wdst/MICROPOLIS_v1.inp"),
    "Richmond": ("epyt", "networks/exeter-benchmarks/Richmond_standard.inp"),
}


def public(name):
    package, file = PUBLIC[name]
    if (spec := find_spec(package)) is None:
        pytest.skip(f"{name} comes with the package {package}, which is not installed")
    return Path(spec.origin).parent / file


#  R ─P1─ A ─P2─ B        B and C take 10 L/s each.
#         └─P3─ C ─P4─┘
TRIANGLE = """[JUNCTIONS]
A 0 0
B 0 10
C 0 10
[RESERVOIRS]
R 40
[PIPES]
P1 R A 500 300 120 0 Open
P2 A B 500 200 120 0 Open
P3 A C 500 200 120 0 Open
P4 C B 500 150 120 0 Open
[COORDINATES]
R 0 0
A 500 0
B 1000 0
C 750 400
[OPTIONS]
Units LPS
"""
