"""When a certificate holds. Each one rests on Q-learning that updates every pair for ever, with steps that settle."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from qwarden.poisoning.mdp.model import Flags, Mdp
from qwarden.poisoning.mdp.solver import Solution
from qwarden.poisoning.simulation.learner import Learner

_FINE = 1e-5


def obstacles(mdp: Mdp, learner: Learner) -> list[str]:
    """Each condition that fails, with what would restore it."""
    found = (_rule(learner), _exploration(learner), _steps(mdp, learner), coverage_obstacle(mdp))
    return [reason for reason in found if reason]


def precision_obstacle(mdp: Mdp, solution: Solution) -> str | None:
    """Why actions that the solver cannot tell apart may not be taken as tied, if they may not.

    They may if its error is a tiny part of the rewards' grain: the least step between two rewards, but no
    finer than 1 or the largest reward.
    """
    tied = np.flatnonzero((solution.greedy & mdp.live_pairs).sum(axis=1) > 1)
    if not tied.size or solution.tie <= _FINE * min(1.0, largest := float(np.abs(mdp.reward).max())):
        return None
    if solution.tie <= _FINE * np.diff(np.union1d(mdp.reward, [0.0])).min():
        return None
    return (
        f"With rewards as large as {largest:.3g} and γ = {mdp.gamma}, rounding hides differences of up to "
        f"{solution.tie:.2g}, and the best action of state {mdp.states[tied[0]]} cannot be told. Bring the rewards "
        "nearer in size, or lower the discount. To forbid an action, leave it out or give it −inf."
    )


def _rule(learner: Learner) -> str | None:
    if learner.rule != "q-learning":
        return "The proofs are for Q-learning, and this learner follows another rule. Use q-learning."
    return None


def _exploration(learner: Learner) -> str | None:
    if learner.exploration is not None:
        return "The proofs need every action to be tried for ever, which is not known of a custom exploration."
    if learner.is_epsilon_greedy and learner.epsilon == 0:
        return "With epsilon 0 the learner may never try some actions. Use an epsilon above 0."
    return None


def _steps(mdp: Mdp, learner: Learner) -> str | None:
    decay = learner.alpha_decay or 0.0
    if decay > 1:
        return f"Steps of n^−{decay:g} have a finite sum, so the learner never forgets Q0. Use an alpha decay up to 1."
    if decay <= 0.5 and not mdp.deterministic:
        steps = f"steps of n^−{decay:g}" if decay else "a constant step"
        return (
            f"This world is random, and with {steps} the learner is not known to settle even with no attacker. "
            "Use an alpha decay above 0.5 and up to 1, such as 0.6."
        )
    return None


def coverage_obstacle(mdp: Mdp, pairs: Flags | None = None) -> str | None:
    """Why a learner that uses only `pairs` could not keep coming back to every live state, if it could not."""
    if mdp.horizon is not None:
        depths = np.where(mdp.live, mdp.depths(pairs), 0)
        if depths.max() < mdp.horizon:
            return None
        return (
            f"State {mdp.states[depths.argmax()]} is {depths.max():.0f} steps from the start, so episodes of "
            f"{mdp.horizon} steps never act in it and it keeps Q0. Use a horizon of {depths.max() + 1:.0f} or more."
        )
    ends = (mdp.expectation(mdp.terminal) * (mdp.allowed if pairs is None else pairs)).sum(axis=1)
    with_restart = sparse.block_array([[mdp.graph(pairs), ends[:, None]], [mdp.start[None, :], None]])
    component = connected_components(with_restart, connection="strong")[1][:-1]
    start = mdp.start.argmax()
    if not (apart := np.flatnonzero(mdp.live & (component != component[start]))).size:
        return None
    return (
        f"With no episode limit the learner cannot keep moving between states {mdp.states[start]} and "
        f"{mdp.states[apart[0]]}, so some values freeze. Give a horizon."
    )
