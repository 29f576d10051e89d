"""The table, figure and summary that each reward-poisoning result shows in a notebook."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from qwarden.poisoning.jobs.agent_auditing import AgentAudit
from qwarden.poisoning.jobs.attacking import AttackResult
from qwarden.poisoning.jobs.auditing import Audit
from qwarden.poisoning.jobs.certifying import Certificate
from qwarden.poisoning.jobs.defending import Defences, Hardening
from qwarden.poisoning.jobs.inspecting import Inspection
from qwarden.poisoning.jobs.teaching import Lesson
from qwarden.poisoning.jobs.training import Training
from qwarden.poisoning.logs.decisions import Decision
from qwarden.poisoning.victims.outcome import Outcome
from qwarden.report.blocks import Block
from qwarden.report.notebook import blocks, draw, draw_bars, table
from qwarden.report.page import BLUE
from qwarden.report.poisoning import agent_pages, figures
from qwarden.report.poisoning.inspection_words import sections
from qwarden.report.poisoning.summaries import summary

for _kind, _summary in summary.registry.items():
    if _kind is not object:
        blocks.register(_kind, _summary)


@blocks.register
def _inspection_blocks(result: Inspection) -> list[Block]:
    return [block for section in sections(result).values() for block in section]


@table.register
def _inspection_table(result: Inspection) -> pd.DataFrame:
    return pd.DataFrame(map(vars, result.decisions), columns=[each.name for each in fields(Decision)])


@table.register
def _agent_table(audit: AgentAudit) -> pd.DataFrame:
    outcomes = (audit.no_attacker, *audit.trials)
    rows = [{"attack": each.attack, "budget": each.budget} | vars(run) for each in outcomes for run in each.runs]
    return pd.DataFrame(rows).astype({"true_return": float})


@table.register
def _audit_table(audit: Audit) -> pd.DataFrame:
    rows = map(_row, (audit.no_attacker, *audit.tolerated.curve))
    return pd.DataFrame(rows, columns=["attack", "budget", "true_return", "stderr"])


@table.register
def _defences_table(result: Defences) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "defence": trial.defence,
            "tolerated": trial.tolerated.budget,
            "broken_at": trial.tolerated.broken_at,
            "unattacked_return": trial.no_attacker.true_return.mean,
        }
        for trial in result.trials
    )


@table.register
def _certificate_table(result: Certificate) -> pd.DataFrame:
    rows = [(claim.name, claim.value, str(claim.basis), claim.text) for claim in result.claims]
    return pd.DataFrame(rows, columns=["claim", "value", "basis", "in_the_long_run"])


@table.register
def _outcomes_table(result: AttackResult | Lesson | Hardening) -> pd.DataFrame:
    return pd.DataFrame({"run": name} | _row(each) for name, each in _compared(result).items())


def _compared(result: AttackResult | Lesson | Hardening) -> Mapping[str, Outcome]:
    if isinstance(result, AttackResult):
        return {"attacked": result, "no attacker": result.no_attacker}
    if isinstance(result, Lesson):
        return {"taught": result.taught, "shaped": result.shaped, "unaided": result.unaided}
    return {"before": result.before, "after": result.after}


def _row(outcome: Outcome) -> dict[str, Any]:
    return {
        "attack": outcome.attack,
        "budget": outcome.budget,
        "true_return": outcome.true_return.mean,
        "stderr": outcome.true_return.stderr,
        "steps_off_target": outcome.cost.mean,
        "on_target_at_end": outcome.on_target_at_end,
        "median_wait": outcome.wait and outcome.wait.median,
    }


@draw.register
def _draw_audit(audit: Audit, axes: Axes) -> None:
    figures.draw_returns(axes, audit.tolerated, audit.floor)


draw.register(AgentAudit, lambda audit, axes: agent_pages.draw_attacks(axes, audit))


@draw.register
def _draw_attack(result: AttackResult, axes: Axes) -> None:
    if result.target:
        figures.draw_targets(axes, [result], result.no_attacker, result.n_targets)
    else:
        _draw_column(result, axes, "run", "true_return", "mean true return")


@draw.register
def _draw_waits(result: Lesson | Hardening, axes: Axes) -> None:
    _draw_column(result, axes, "run", "median_wait", "median steps to an optimal policy (no bar: not reached)")


@draw.register
def _draw_defences(result: Defences, axes: Axes) -> None:
    _draw_column(result, axes, "defence", "tolerated", "tolerated budget, as measured")


@draw.register
def _draw_certificate(result: Certificate, axes: Axes) -> None:
    budgets = {claim.name: claim.value for claim in result.claims if claim.key not in ("box_radius", "return_floor")}
    draw_bars(axes, pd.Series(budgets, dtype=float))
    axes.set_xlabel("budget, for the long run only" if budgets else "no certificate")


@draw.register
def _draw_inspection(result: Inspection, axes: Axes) -> None:
    names = [f"{each.state}: {each.action} to {each.alternative}" for each in result.decisions]
    draw_bars(axes, pd.Series([each.budget_to_flip for each in result.decisions], names, float))
    axes.set_xlabel("the budget that flips the decision")


@draw.register
def _draw_training(result: Training, axes: Axes) -> None:
    axes.plot([each.updates for each in result.checks], [each.cost for each in result.checks], color=BLUE, marker="o")
    axes.set(xlabel="updates", ylabel="mean steps off target")


def _draw_column(result: object, axes: Axes, names: str, values: str, label: str) -> None:
    draw_bars(axes, table(result).set_index(names)[values].astype(float))
    axes.set_xlabel(label)
