"""The numbers that the method leaves open. The paper gives the window and the epochs; the rest are ours."""

from dataclasses import dataclass

from qwarden.errors import InputError

MAX_WINDOW = 1_000
MAX_EPOCHS = 100_000


@dataclass(frozen=True, kw_only=True)
class Settings:
    window: int = 30  # M, in records
    history_decay: float = 0.99  # b, per window
    base_cost: float = 0.1  # of entering any zone
    epochs: int = 100  # walks from a source, per window
    alpha: float = 1.0  # step of Q
    beta: float = 0.7  # step of the recovery rate
    gamma: float = 0.9  # decay of the recovery rate
    exploration: float = 0.1  # the chance of a random move

    def __post_init__(self) -> None:
        rules = {
            f"The window must hold from 1 to {MAX_WINDOW:,} records.": 1 <= self.window <= MAX_WINDOW,
            "The history decay must be from 0 to 1.": 0 <= self.history_decay <= 1,
            "The base cost must be from 1e-6 to 1e6.": 1e-6 <= self.base_cost <= 1e6,
            f"The epochs must number from 0 to {MAX_EPOCHS:,}.": 0 <= self.epochs <= MAX_EPOCHS,
            "The learner needs 0 < alpha ≤ 1.": 0 < self.alpha <= 1,
            "The learner needs 0 ≤ beta < gamma ≤ 1.": 0 <= self.beta < self.gamma <= 1,
            "The exploration must be from 0 to 1.": 0 <= self.exploration <= 1,
        }
        for rule, holds in rules.items():
            if not holds:
                raise InputError(rule)


DEFAULTS = Settings()
