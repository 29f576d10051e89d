"""The report of an agent's audit."""

from collections.abc import Iterable
from pathlib import Path

from matplotlib.axes import Axes

from qwarden.common import words
from qwarden.common.spreadsheet import csv_text
from qwarden.poisoning.jobs.agent_auditing import AgentAudit
from qwarden.poisoning.jobs.agent_verdict import agent_warnings
from qwarden.poisoning.victims.agents.victim import AgentOutcome
from qwarden.report.blocks import Rows
from qwarden.report.folders import save_page, save_report
from qwarden.report.page import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, SKY, drawing, render
from qwarden.report.poisoning import figures

_LOOKS = {
    "demote": (BLUE, "D"), "induce": (ORANGE, "^"), "evade": (RED, "o"), "late": (PURPLE, "v"), "lure": (GREEN, "P"),
    "flip": (SKY, "s"), "noise": ("black", "x"),
}  # fmt: skip
_OTHER_MARKERS = "*hX<>p"


@save_report.register
def _save_agent_audit(audit: AgentAudit, folder: Path) -> Path:
    with drawing(height=4.0) as figure:
        draw_attacks(axes := figure.subplots(), audit)
        attacks = figures.with_legend(axes)
    page = render(
        "poisoning/agent_audit.html",
        result=audit,
        words=words,
        warnings=list(agent_warnings(audit)),
        returns=figures.return_against_budget(audit.tolerated),
        attacks=attacks,
        trials=_rows(audit, audit.trials),
        by_share=_rows(audit, audit.by_share),
        defences=_rows(audit, (each for trial in audit.defences for each in (trial.no_attacker, trial.attacked))),
    )
    runs = (
        (each.attack, each.budget, each.share, each.defence, run.seed, run.true_return, run.error)
        for each in audit.outcomes
        for run in each.runs
    )
    table = csv_text(("attack", "budget", "share", "defence", "seed", "true_return", "error"), runs)
    return save_page(audit, page, folder, job="audit", files={"runs.csv": table})


def draw_attacks(axes: Axes, audit: AgentAudit) -> None:
    for place, name in enumerate(audit.attacks):
        if trials := [each for each in audit.trials if each.attack == name and each.budget and each.true_return.runs]:
            colour, marker = _LOOKS.get(name, (GREY, _OTHER_MARKERS[place % len(_OTHER_MARKERS)]))
            budgets, means = [each.budget for each in trials], [each.true_return.mean for each in trials]
            style = {"color": colour, "marker": marker, "markerfacecolor": "none", "elinewidth": 0.7, "label": name}
            axes.errorbar(budgets, means, [each.true_return.stderr for each in trials], **style)  # type: ignore[arg-type]
    axes.axhline(audit.no_attacker.true_return.mean, **figures.ALONE)
    axes.axhline(audit.learning.random_return, color=GREY, linestyle="-.", linewidth=1.0, label="a random policy")
    axes.set_ylabel("mean true return")
    figures.logarithmic(axes, x=figures.BUDGET)


def _rows(audit: AgentAudit, outcomes: Iterable[AgentOutcome]) -> Rows:
    def standing(outcome: AgentOutcome) -> str:
        failed = len(outcome.runs) - outcome.true_return.runs
        kept = "broken" if outcome.true_return.mean < audit.tolerated.threshold else "" if failed else "kept"
        return f"{kept} ({failed} failed)".strip() if failed else kept

    rows = [
        (
            words.number(each.budget),
            "no attacker" if each.attack == "none" else each.attack,
            each.defence,
            words.percent(each.share_touched) if each.true_return.runs else "–",
            str(each.true_return),
            standing(each),
        )
        for each in outcomes
    ]
    return Rows(("Budget", "Attack", "Defence", "Steps touched", "True return: mean ± s.e.", ""), rows)
