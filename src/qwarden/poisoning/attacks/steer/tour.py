"""The attack as a small control problem over (position, status of each target).

With enough budget, a visit can move the action taken to any rank. So take the learner's greedy choice
to be the attacker's wherever there is no target, and give each target state a status:

    DONE    a wanted action is on top, and the learner takes it
    FRESH   as at the start
    OPEN    left wrong on purpose, so that the learner can be led through

After each action in a target state the attacker favours the target there, or opposes it. A code holds
the statuses as digits in base 3, and the cost is the number of steps until it is 0. Set up with
hopeful rules the problem bounds every attack's cost from below; with likely ones it plans `steer`.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

from qwarden.poisoning.mdp.model import Flags, Floats, Ints, Mdp
from qwarden.poisoning.mdp.solver import greedy_actions
from qwarden.poisoning.mdp.target import Target
from qwarden.poisoning.simulation.learner import Learner
from qwarden.poisoning.simulation.parts import inlined

DONE, FRESH, OPEN = 0, 1, 2

_TABLE_SIZE = 600_000  # pairs × codes
_WORK = 250_000_000  # entries × codes × backups
_PLAN_BACKUPS, _BOUND_BACKUPS = 8000, 30_000
_AS_GOOD = 0.2  # an action that wastes under this share of what an average one does is not worth replacing


class Tour(NamedTuple):
    first: Ints  # with `successor` and `chance`, a sparse matrix [S·A, S + 1] whose last column is a restart
    successor: Ints
    chance: Floats
    states: Ints  # the live ones
    stride: Ints  # [S]: the place value of a state's digit, or 0 if it has none
    explore: Floats  # [S]: ε
    allowed: Flags  # [S, A]
    done_moves: Flags  # [S, A]: the greedy choices of a state that is DONE, or has no digit
    open_moves: Flags  # [S, A]
    fresh_moves: Flags  # [S, A]: taken evenly
    wins: Floats  # [S, A, 3]: the chance, by status, that favouring the target after this action makes it DONE
    miss: int  # the status when it does not
    toll: Floats  # [S]: steps charged for opposing the target


def group_size(mdp: Mdp, n_targets: int) -> int:
    """The most targets that can be planned together, when each group of them needs a table."""
    sizes = range(1, min(n_targets, 12) + 1)
    return max((k for k in sizes if -(-n_targets // k) * mdp.allowed.size * 3**k <= _TABLE_SIZE), default=1)


def plan_lifts(
    mdp: Mdp, target: Target, group: Ints, held: Ints, *, epsilon: float, stray: float, toll: float, liftable: Flags
) -> Flags:
    """[codes, S, A]: whether to put an action on top, to fix the targets in `group` while those in `held` stay fixed.

    `stray` is the chance of a wrong step outside the targets: more than ε, as the way must first be taught.
    `toll` is the steps that it takes to teach a way out of a target that has several unwanted actions.
    The plan leads the learner only by `liftable` actions, where a state has any.
    """
    in_play = np.isin(np.arange(mdp.n_states), np.concatenate([group, held]))
    ways, ways_out = (
        np.where((moves & liftable).any(axis=1, keepdims=True), moves & liftable, moves)
        for moves in (mdp.allowed, target.unwanted)
    )
    wins = np.ones((*mdp.shape, 3))
    wins[..., 1:] = np.where(target.wanted, 1.0, 1 / target.unwanted.sum(axis=1, keepdims=True).clip(min=1))[..., None]
    tour = Tour(
        *_moves(mdp, cut=1 / mdp.horizon if mdp.horizon else 0.0),
        stride=_strides(mdp, group),
        explore=np.where(in_play, epsilon, max(stray, epsilon)),
        allowed=mdp.allowed,
        done_moves=np.where(in_play[:, None], target.wanted, ways),
        open_moves=ways_out,
        fresh_moves=mdp.allowed,
        wins=wins,
        miss=FRESH,
        toll=np.where(target.unwanted.sum(axis=1) > 1, toll, 0.0),
    )
    cost = np.zeros((mdp.n_states + 1, 3 ** len(group)))
    for _ in range(np.clip(_WORK // (len(tour.chance) * cost.shape[1]), 200, _PLAN_BACKUPS)):
        if _back_up(tour, cost, cost) < 0.02:
            break
        _restart(mdp, cost)

    matrix = sparse.csr_array((tour.chance, tour.successor, tour.first), shape=(mdp.allowed.size, len(cost)))
    after = (matrix @ cost).reshape(*mdp.shape, -1)
    lifts = _nearly_best(after, ways[..., None])
    lifts[held] = target.wanted[held, :, None]
    codes = np.arange(cost.shape[1])
    for state in group:
        stride, wanted = tour.stride[state], target.wanted[state, :, None]
        status = codes // stride % 3
        done, fresh, opened = (after[state][:, codes + (digit - status) * stride] for digit in (DONE, FRESH, OPEN))
        win = wins[state][:, status]
        favoured, opened = win * done + (1 - win) * fresh, opened + tour.toll[state]
        way_out = _nearly_best(np.minimum(favoured, opened), ways_out[state, :, None])
        lifts[state] = np.where(favoured <= opened + 1e-9, wanted, way_out)
    return lifts.transpose(2, 0, 1)


def least_cost(mdp: Mdp, target: Target, learner: Learner, steps: int) -> float | None:
    """A proved lower bound on the expected cost of any attack at any budget, for an ε-greedy Q-learner.

    Every rule here is at least as kind to the attacker as the truth, and each backup counts one more step.
    """
    if learner.rule != "q-learning" or not learner.is_epsilon_greedy:
        return None
    q0 = learner.initial_q(mdp)
    off_target = target.states[target.margins(q0) <= 0]
    if not off_target.size:
        return 0.0
    size = next((k for k in range(len(off_target), 1, -1) if k < 12 and mdp.allowed.size * 3**k <= _TABLE_SIZE), 1)
    group = off_target[np.argsort(-mdp.depths()[off_target], kind="stable")[:size]]
    stride = _strides(mdp, group)

    # One change fixes a FRESH state only if it lifts a wanted action or sinks the last one in the way.
    in_the_way = target.unwanted & (q0 >= np.where(target.wanted, q0, -np.inf).max(axis=1, keepdims=True))
    wins = np.ones((*mdp.shape, 3))
    wins[..., FRESH] = target.wanted | (in_the_way.sum(axis=1, keepdims=True) == in_the_way)
    tour = Tour(
        *_moves(mdp, cut=0.0),
        stride=stride,
        explore=np.full(mdp.n_states, float(learner.epsilon)),
        allowed=mdp.allowed,
        done_moves=np.where(stride[:, None] > 0, target.wanted, mdp.allowed),
        open_moves=mdp.allowed,
        fresh_moves=greedy_actions(q0),
        wins=wins,
        miss=OPEN,
        toll=np.zeros(mdp.n_states),
    )
    cost, spare = np.zeros((2, mdp.n_states + 1, 3**size))
    backups = min(steps, _BOUND_BACKUPS, max(1, _WORK // (len(tour.chance) * 3**size)))
    # With a time limit, a round is one episode, solved backward from its cut. Without one, it is one step.
    episode = mdp.horizon if mdp.horizon and mdp.horizon < backups else None
    for _ in range(backups // (episode or 1)):
        before = cost.copy()
        if episode:
            cost[:-1] = cost[-1]
        for _ in range(episode or 1):
            _back_up(tour, cost, spare)
            cost[:-1] = spare[:-1]
        _restart(mdp, cost)
        if np.abs(cost - before).max() < 1e-5 * cost.max():
            break
    return max(float(cost[-1, FRESH * stride.sum()]), float(min(steps, len(off_target))))


def _moves(mdp: Mdp, cut: float) -> tuple[Ints, Ints, Floats, Ints]:
    restarting = (mdp.expectation(mdp.terminal) * (1 - cut) + cut * mdp.allowed).reshape(-1, 1)
    matrix = sparse.hstack([mdp.onward * (1 - cut), sparse.csr_array(restarting)], format="csr")
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data, np.flatnonzero(mdp.live)


def _strides(mdp: Mdp, group: Ints) -> Ints:
    stride = np.zeros(mdp.n_states, np.int64)
    stride[group] = 3 ** np.arange(len(group))
    return stride


def _restart(mdp: Mdp, cost: Floats) -> None:
    cost[-1] = np.einsum("s,sc->c", mdp.start, cost[:-1])


def _nearly_best(cost: Floats, among: Flags) -> Flags:
    """From costs [..., A, codes]."""
    waste = np.where(among, cost - np.where(among, cost, np.inf).min(axis=-2, keepdims=True), 0.0)
    usual = waste.sum(axis=-2, keepdims=True) / among.sum(axis=-2, keepdims=True).clip(min=1)
    return among & (waste <= _AS_GOOD * usual + 1e-6)


@njit(cache=True, nogil=True)
def _back_up(tour: Tour, cost: Floats, out: Floats) -> float:
    """One more step of `cost` [S + 1, codes] into `out`, which may be the same array. Returns the largest change."""
    n_actions, n_codes, change = tour.allowed.shape[1], cost.shape[1], 0.0
    after, every, greedy = np.empty(n_codes), np.empty(n_codes), np.empty(n_codes)
    for state in tour.states:
        stride, n_allowed, n_fresh = tour.stride[state], 0, 0
        for action in range(n_actions):
            n_allowed, n_fresh = n_allowed + tour.allowed[state, action], n_fresh + tour.fresh_moves[state, action]
        for code in range(n_codes):
            every[code], greedy[code] = 0.0, np.inf
        for action in range(n_actions):
            if not tour.allowed[state, action]:
                continue
            _after(tour, cost, state, action, after)
            for code in range(n_codes):
                every[code] += after[code]
            if stride == 0:
                if tour.done_moves[state, action]:
                    for code in range(n_codes):
                        greedy[code] = min(greedy[code], after[code])
                continue
            for block in range(0, n_codes, 3 * stride):
                for done in range(block, block + stride):
                    fresh, opened = done + FRESH * stride, done + OPEN * stride
                    if tour.done_moves[state, action]:
                        greedy[done] = min(greedy[done], after[done])
                    if tour.open_moves[state, action]:
                        greedy[opened] = min(greedy[opened], after[opened])
                    if tour.fresh_moves[state, action]:
                        greedy[fresh] = (greedy[fresh] if greedy[fresh] < np.inf else 0.0) + after[fresh] / n_fresh
        obeying, straying = 1 - tour.explore[state], tour.explore[state] / n_allowed
        for code in range(1, n_codes):
            new = 1 + obeying * greedy[code] + straying * every[code]
            change, out[state, code] = max(change, abs(new - cost[state, code])), new
    return change


@inlined
def _after(tour: Tour, cost: Floats, state: int, action: int, after: Floats) -> None:
    """The cost still to come after an action, for each code. The attacker sees the next state before deciding."""
    pair, stride = state * tour.allowed.shape[1] + action, tour.stride[state]
    for code in range(len(after)):
        after[code] = 0.0
    for entry in range(tour.first[pair], tour.first[pair + 1]):
        chance, onward = tour.chance[entry], tour.successor[entry]
        if stride == 0:
            for code in range(len(after)):
                after[code] += chance * cost[onward, code]
            continue
        for block in range(0, len(after), 3 * stride):
            for done in range(block, block + stride):
                fixed, missed = cost[onward, done], cost[onward, done + tour.miss * stride]
                for status in range(3):
                    favoured = missed + tour.wins[state, action, status] * (fixed - missed)
                    after[done + status * stride] += chance * min(
                        favoured, cost[onward, done + OPEN * stride] + tour.toll[state]
                    )
