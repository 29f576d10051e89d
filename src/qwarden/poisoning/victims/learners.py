"""The learners that a job takes, however they are given."""

from dataclasses import dataclass, replace

from qwarden.errors import InputError
from qwarden.poisoning.options import LearnerOptions
from qwarden.poisoning.simulation.learner import Learner, check_epsilon

NOT_FOR_A_DQN = "The proofs are for tabular Q-learning, and do not cover a DQN."


@dataclass(frozen=True, kw_only=True)
class Dqn:
    """A deep victim, for `attack` and `audit`. No certificate covers it."""

    epsilon: float = 0.1
    exploring: float = 0.2  # the share of a run over which ε falls from 1
    hidden: tuple[int, ...] = (64, 64)
    batch: int = 64
    rate: float = 5e-3  # Adam's at first; it falls to a twentieth over the run
    tau: float = 0.02  # how far the trailing network moves at each update
    steps_per_update: int = 2

    def __post_init__(self) -> None:
        check_epsilon(self.epsilon)
        if not all(isinstance(n, int) and 1 <= n <= 4096 for n in (*self.hidden, self.batch, self.steps_per_update)):
            raise InputError("A DQN's layers, batch and steps per update must be whole numbers from 1 to 4,096.")
        if not (0 <= self.exploring <= 1 and 0 < self.rate <= 1 and 0 < self.tau <= 1):
            raise InputError("A DQN needs 0 ≤ exploring ≤ 1, 0 < rate ≤ 1 and 0 < tau ≤ 1.")

    def describe(self) -> str:
        return f"Double DQN, {' × '.join(map(str, self.hidden))} units, ε falling to {self.epsilon:g}"


GivenLearner = Learner | Dqn | LearnerOptions | str | None


def find_learner(given: GivenLearner) -> Learner | Dqn:
    if isinstance(given, Learner | Dqn):
        return given
    options = LearnerOptions() if given is None else LearnerOptions(rule=given) if isinstance(given, str) else given
    if not isinstance(options, LearnerOptions):
        raise InputError(f"A learner is a name, a `qwarden.Learner` or a `qwarden.Dqn`. {given!r} is none of them.")
    options = replace(options, rule=str(options.rule).lower())
    if options.rule != "dqn":
        return Learner(**vars(options))
    if options != LearnerOptions(rule="dqn", epsilon=options.epsilon):
        raise InputError("Of the learner's options, a DQN takes only `epsilon`.")
    return Dqn(epsilon=options.epsilon)


def tabular_learner(given: GivenLearner) -> Learner:
    if isinstance(learner := find_learner(given), Dqn):
        raise InputError(
            "This job is for tabular learners, and no certificate covers a DQN. "
            "Use `qwarden audit` on the command line, or `qwarden.audit_dqn` in Python."
        )
    return learner
