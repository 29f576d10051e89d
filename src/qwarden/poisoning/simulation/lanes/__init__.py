"""Eight runs abreast: a rule that is written for one run compiles to vector instructions for eight.

Numba gets a type that holds a number of each run, and has that number's arithmetic and indexing. It has no truth value,
so a rule chooses with `where` and branches only on `any_of`. For one run, compiled or not, those mean what they say.
"""

from qwarden.poisoning.simulation.lanes import arithmetic, indexing  # noqa: F401 (they teach Numba when imported)
from qwarden.poisoning.simulation.lanes.kinds import LANES
from qwarden.poisoning.simulation.lanes.words import any_of, lanes_from, unsigned, where

__all__ = ["LANES", "any_of", "lanes_from", "unsigned", "where"]
