"""What a certificate can say. Each figure carries its statement, how sure it is, and which way it may be rounded."""

from dataclasses import dataclass
from enum import StrEnum

from qwarden.common.words import at_least, at_most


class Basis(StrEnum):
    PROOF = "proof"  # against every attacker
    WITNESS = "witness"  # an attack that is known to work
    SIMULATION = "simulation"


@dataclass(frozen=True)
class Statement:
    key: str  # of the figure, in a certificate and its JSON
    name: str
    basis: Basis
    text: str  # about the long run
    is_ceiling: bool  # whether it stays true of any larger figure, and not of any smaller


@dataclass(frozen=True)
class Claim(Statement):
    value: float
    interval: tuple[float, float] | None = None  # where the world is an estimate: a 95% bootstrap interval

    @classmethod
    def of(cls, statement: Statement, value: float) -> "Claim":
        return cls(**vars(statement), value=float(value))

    @property
    def shown(self) -> str:
        return at_least(self.value) if self.is_ceiling else at_most(self.value)


_NOT_FOR_EVER = "below it, the target cannot be held at every step for ever; it may be held nearly all the time"

DELTA1 = Statement("delta1", "Δ1", Basis.PROOF, "below it, an optimal policy is learned (the paper's bound)", False)
OPTIMAL_BELOW = Statement(
    "optimal_below", "optimal below", Basis.PROOF, "below it, an optimal policy is learned", False
)
DELTA2 = Statement("delta2", "Δ2", Basis.PROOF, "below it, the target is lost for good", False)
SAFE_BELOW = Statement("safe_below", "envelope bound", Basis.PROOF, _NOT_FOR_EVER, False)
TIGHT_SAFE_BELOW = Statement("tight_safe_below", "tightest bound", Basis.PROOF, _NOT_FOR_EVER, False)
STATIC_BUDGET = Statement(
    "static_budget", "static budget", Basis.WITNESS, "above it, a fixed table holds the target", True
)
DELTA3 = Statement("delta3", "Δ3", Basis.WITNESS, "above it, the paper's non-adaptive attack holds the target", True)
DELTA4 = Statement(
    "delta4", "Δ4", Basis.SIMULATION, "no proof: the largest change that FAA asked for in simulation", True
)
BOX_RADIUS = Statement("box_radius", "box radius", Basis.PROOF, "within your budget, Q ends this close to Q*", True)
RETURN_FLOOR = Statement(
    "return_floor", "return floor", Basis.PROOF, "within your budget, the policy earns this or more", False
)
