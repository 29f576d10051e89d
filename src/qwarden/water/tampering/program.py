"""The least attack, as a mixed-integer program.

A *lever* moves one place's cost by `effect` for each unit x that is pulled. With z the places of the wanted
path P, and π the distances over the places that its rivals may use:

    minimise    Σ price·x
    such that   z carries one unit of flow from a source, through Z if there is one, to the destination
                x ≤ most·(1 − z) for a lever that raises, and x ≤ most·z for one that lowers
                π(head) ≤ π(tail) + cost(head) + the levers at head, and π = 0 at the sources
                π(destination) ≥ cost·z + the levers that lower + margin

For a diversion the rivals may use only the route, and z must leave out one of its places.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from qwarden.water.tampering.contest import OUTRIGHT, Contest

MAX_PLACES = 3_000  # that can matter to one program; with more, the solver gets nowhere in its time
_SOLVED, _INFEASIBLE = 0, 2


class Levers(NamedTuple):
    """Each array has one entry per lever."""

    place: np.ndarray
    effect: np.ndarray
    most: np.ndarray
    price: np.ndarray  # 1, or 0 for what the attacker is granted free
    whole: np.ndarray

    @staticmethod
    def at(
        place: np.ndarray, effect: np.ndarray, *, most: np.ndarray | float, whole: bool, price: float = 1
    ) -> "Levers":
        return Levers(*np.broadcast_arrays(place, effect, np.asarray(most, dtype=float), price, whole))

    def joined(self, *others: "Levers") -> "Levers":
        return Levers(*(np.concatenate(arrays) for arrays in zip(self, *others, strict=True)))

    def change(self, pulls: np.ndarray, places: int) -> np.ndarray:
        return np.bincount(self.place, self.effect * pulls, places)


@dataclass(frozen=True)
class Answer:
    at_least: float  # on the solver's word; infinite if it finds that no attack exists
    pulls: np.ndarray | None = None  # (levers,) the best attack that was found


def least_attack(contest: Contest, levers: Levers, *, margin: float, enough: float, seconds: float) -> Answer:
    """`enough` is the price of some attack that wins, or infinite if none is known."""
    places, lowers, free = contest.graph.nodes, levers.effect < 0, levers.price == 0
    # No place need be raised by more than any path costs.
    ample = np.ceil((contest.cost[contest.pays].sum() + 1) / contest.rate.min())
    levers = levers._replace(most=np.minimum(levers.most, np.where(free, np.inf, min(enough, ample))))
    floor = np.maximum(contest.cost + levers.change(np.where(lowers, levers.most, 0), places), 0)
    ceiling = contest.length + enough + levers.effect[free & ~lowers].sum() + OUTRIGHT
    via = contest.via(floor)
    kept = np.isfinite(via) & (via <= ceiling)
    if kept.sum() > MAX_PLACES:
        return Answer(0.0)
    usable = kept[levers.place] & contest.pays[levers.place]
    answer = _solve(contest, kept, Levers(*(array[usable] for array in levers)), margin, seconds)
    if answer.pulls is None:
        return answer
    pulls = np.zeros(len(usable))
    pulls[usable] = answer.pulls
    return Answer(answer.at_least, np.where(levers.whole, pulls.round(), pulls.clip(0)))


def _solve(contest: Contest, kept: np.ndarray, levers: Levers, margin: float, seconds: float) -> Answer:
    graph, places, position = contest.graph, np.flatnonzero(kept), np.cumsum(kept) - 1
    arcs = kept[graph.tail] & kept[graph.head] & contest.pays[graph.head] & (graph.tail != contest.destination)
    tail, head = graph.tail[arcs], graph.head[arcs]
    cost, lowers = np.where(contest.pays, contest.cost, 0.0)[places], levers.effect < 0
    sources = np.array([source for source in contest.sources if kept[source]])

    def rows(chosen: np.ndarray) -> sparse.csr_array:
        """A row for each chosen place, with a 1 in its column."""
        return sparse.eye_array(len(places), format="csr")[position[chosen]]

    def one(place: int) -> np.ndarray:
        return (places == place).astype(float)

    leaves, enters, starts, pulled = rows(tail), rows(head), rows(sources), rows(levers.place)
    net, on_route = (enters - leaves).T, np.isin(places, contest.route)
    middle = contest.destination if contest.through is None else contest.through
    open_to_rivals = on_route if contest.through is None else places != contest.through
    rival = open_to_rivals[position[tail]] & open_to_rivals[position[head]]
    rival_heads = position[head[rival]]
    effects = (pulled.T @ sparse.diags_array(levers.effect)).tocsr()
    hold = sparse.diags_array(np.where(lowers, -levers.most, levers.most)) @ pulled
    omitted = float(contest.through is None)

    # The columns: x, z, π, which source, the flow up to Z, and the flow from there.
    constraints: list[Any] = [
        ([None, None, None, starts.T, net, None], one(middle), one(middle)),
        ([None, None, None, None, None, net], *[one(contest.destination) - one(middle)] * 2),
        ([None, -rows(places), None, starts.T, enters.T, enters.T], 0.0, 0.0),
        ([sparse.eye_array(len(lowers)), hold, None, None, None, None], -np.inf, np.where(lowers, 0, levers.most)),
        ([-effects[rival_heads], None, net.T.tocsr()[rival], None, None, None], -np.inf, cost[rival_heads]),
        ([[-levers.effect * lowers], [-cost], [one(contest.destination)], None, None, None], margin, np.inf),
        ([None, [on_route * 1.0], None, None, None, None], -np.inf, on_route.sum() - omitted),
    ]  # fmt: skip
    blocks = [[None if block is None else sparse.csr_array(block) for block in row] for row, _, _ in constraints]
    heights = [next(block.shape[0] for block in row if block is not None) for row in blocks]
    low, high = (
        np.concatenate([np.broadcast_to(row[side], height) for row, height in zip(constraints, heights, strict=True)])
        for side in (1, 2)
    )
    distance_limit = np.where(np.isin(places, sources), 0, np.inf)
    flow_limits = np.repeat([1.0, 1.0 - omitted], [len(sources) + len(tail), len(tail)])
    upper = np.concatenate([levers.most, np.ones(len(places)), distance_limit, flow_limits])

    def padded(*parts: np.ndarray) -> np.ndarray:
        return np.pad(start := np.concatenate(parts).astype(float), (0, len(upper) - len(start)))

    result = milp(
        padded(levers.price),
        constraints=LinearConstraint(sparse.block_array(blocks), low, high),
        integrality=padded(levers.whole, np.ones(len(places))),
        bounds=Bounds(0, upper),
        options={"time_limit": seconds, "mip_rel_gap": 0},
    )
    if result.status == _INFEASIBLE:
        return Answer(np.inf)
    bound = result.fun if result.status == _SOLVED else result.mip_dual_bound
    return Answer(max(bound or 0.0, 0.0), None if result.x is None else result.x[: len(lowers)])
