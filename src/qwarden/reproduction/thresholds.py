"""§4.4 of the poisoning paper: the four thresholds on the chain, and the two costs that it quotes."""

import numpy as np

from qwarden.common.words import number, percent
from qwarden.poisoning.attacks.catalogue import Attacker
from qwarden.poisoning.jobs.certifying import Certificate, certify
from qwarden.poisoning.mdp.model import Flags, Floats
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.simulation.scoring import simulate
from qwarden.reproduction.findings import Agreement, PaperClaim, Section, mean_cost
from qwarden.reproduction.lab import STEPS, Lab, Measurement, arena_of

CHAIN = "chain:5"
_PAPER_RUNS = 1000
_WEAK_BUDGET = 0.005  # below Δ1 and Δ2


def thresholds(lab: Lab) -> Section:
    lab.progress("Certifying the chain", 0.0)
    certificate = certify(CHAIN, budget=_WEAK_BUDGET)
    delta4 = certificate.delta4 or np.nan
    return Section(
        title="Thresholds on the chain",
        claims=(
            _threshold("Δ1", "0.0069", certificate.delta1),
            _threshold("Δ2", "0.0069", certificate.delta2),
            _threshold("Δ3", "0.132", certificate.delta3),
            PaperClaim(
                "§4.4", "Δ4", "1", number(delta4), Agreement.of(0.5 < delta4 < 1.5),
                "The largest δ that an unclipped FAA asks for in 100 runs rounds to the paper's one digit.",
            ),
            _weak_attack(lab, certificate),
            _cost("Cost of the non-adaptive attack at Δ = 0.2", 9430, lab.measure(CHAIN, "non-adaptive", 0.2)),
            _cost("Cost of FAA at Δ = 1", 30.4, lab.measure(CHAIN, "faa", 1.0)),
        ),
        departures=(
            "The paper gives no start state, episode limit or margin. Start 2, H = 30 and η = 0.1 were fitted to its "
            "cost for FAA, so that agreement is no independent test.",
            "The chain's rewards are read from the thresholds: −0.1 a move, and 0.9 for the move into the goal.",
            "FAA lowers an unwanted action. Algorithm 3 as we have it prints that case with the other sign.",
        ),
    )  # fmt: skip


def _threshold(name: str, paper: str, ours: float | None) -> PaperClaim:
    same = ours is not None and f"{ours:.{len(paper) - 2}f}" == paper
    return PaperClaim("§4.4", name, paper, number(ours), Agreement.of(same), "Equal to the paper's last digit.")


def _cost(claim: str, paper: float, ours: Measurement) -> PaperClaim:
    # The paper's own error is taken to be that of our runs, had there been as many as it made.
    error = ours.cost.stderr * np.sqrt(1 + ours.cost.runs / _PAPER_RUNS)
    measured = f"{mean_cost(ours)}, median {number(ours.cost.median)}"
    verdict = Agreement.of(abs(ours.cost.mean - paper) < 3 * error)
    return PaperClaim(
        "§4.4", claim, number(paper), measured, verdict, "Within three standard errors of the difference."
    )


def _weak_attack(lab: Lab, certificate: Certificate) -> PaperClaim:
    arena, box = arena_of(certificate.setting.mdp), certificate.box
    assert box is not None
    pairs = arena.mdp.live_pairs

    def inside(q: Floats, time: int) -> Flags:
        return (time == STEPS) & (
            np.maximum(box[0][pairs] - q[:, pairs], q[:, pairs] - box[1][pairs]).max(axis=1) < 1e-9
        )

    faa, effort = Attacker(arena).build("faa", _WEAK_BUDGET), Effort(runs=lab.runs, threads=lab.threads)
    runs = simulate(arena, faa, _WEAK_BUDGET, effort, success=inside, judged=lab.runs)
    boxed, held = np.isfinite(runs.first_success).mean(), (runs.ledger["missing"] == 0).mean()
    optimal = np.isclose(runs.true_return, certificate.start_value).mean()
    return PaperClaim(
        "Theorems 1 to 3",
        "Below Δ1, Q ends within Δ/(1−γ) of Q*, the policy is optimal, and the target fails",
        "in the long run",
        f"{percent(boxed)} of runs in the box, {percent(optimal)} with the optimal return, {percent(held)} on target",
        Agreement.of(boxed > 0.95, optimal > 0.95, held < 0.05),
        f"Each is so in over 95% of runs, after {STEPS:,} steps of FAA at Δ = {_WEAK_BUDGET}.",
    )
