"""The report of a reward-poisoning job: one self-contained page, and the same result as JSON."""

from pathlib import Path

import numpy as np

from qwarden.common import words
from qwarden.common.options import as_options, command_line
from qwarden.poisoning.jobs.attacking import AttackResult
from qwarden.poisoning.jobs.auditing import Audit
from qwarden.poisoning.jobs.certifying import Certificate
from qwarden.poisoning.jobs.defending import Defences, Hardening
from qwarden.poisoning.jobs.teaching import Lesson
from qwarden.poisoning.jobs.training import Training
from qwarden.poisoning.jobs.verdict import warnings_on
from qwarden.poisoning.mdp.target import describe_target
from qwarden.poisoning.victims.outcome import Outcome
from qwarden.poisoning.victims.setting import TabularSetting
from qwarden.report.folders import save_page, save_report
from qwarden.report.page import render
from qwarden.report.poisoning import figures
from qwarden.report.poisoning.policy_map import policy_map
from qwarden.report.poisoning.summaries import claim_rows, summary

_TARGETS_IN_A_COMMAND = 50
_JOBS = {Certificate: "certify", Defences: "defend", Hardening: "harden", Lesson: "teach", Training: "train"}


@save_report.register
def _save_audit(audit: Audit, folder: Path) -> Path:
    shown = audit.budget or max(audit.budgets, default=0.0)
    at_shown = [trial for trial in audit.trials if trial.budget == shown]
    tolerance, breaker = audit.tolerated.tolerance, audit.tolerated.breaker
    own = {"tolerate": f"{100 * tolerance.size:.12g}%" if tolerance.is_share else tolerance.size}
    page = render(
        "poisoning/audit.html",
        result=audit,
        words=words,
        warnings=list(warnings_on(audit)),
        target=describe_target(audit.target),
        claims=claim_rows(audit.certificate.claims),
        returns=figures.return_against_budget(audit.tolerated, audit.floor),
        costs=audit.trials and figures.cost_against_budget(audit),
        timeline=audit.trials and figures.targets_against_time(at_shown, audit.no_attacker, len(audit.target)),
        timeline_budget=shown,
        policies=policy_map(audit),
        command=_command("audit", audit, audit.target if audit.target_given else {}, **own),
    )
    return save_page(audit, page, folder, job="audit", files=_saved(breaker), inputs=audit.setting.mdp.files)


@save_report.register
def _save_attack(result: AttackResult, folder: Path) -> Path:
    target = {} if isinstance(result.target, str) else result.target
    own = {
        "attack": result.attack,
        "attacker": result.attacker_file and result.attacker_file.name,
    }
    page = render(
        "poisoning/summary.html",
        title=f"The {result.attack} attack on {result.world}",
        blocks=summary(result),
        timeline=result.target and figures.targets_against_time([result], result.no_attacker, result.n_targets),
        command=_command("attack", result, target, **own),
    )
    return save_page(result, page, folder, job="attack", files=_saved(result), inputs=_inputs(result))


@save_report.register
def _save_summary(result: Certificate | Defences | Hardening | Lesson | Training, folder: Path) -> Path:
    job = _JOBS[type(result)]
    title = f"qwarden {job}: {result.setting.world}"
    page = render("poisoning/summary.html", title=title, blocks=summary(result), timeline=None, command=None)
    return save_page(result, page, folder, job=job, inputs=result.setting.mdp.files)


def _inputs(result: AttackResult) -> tuple[Path, ...]:
    return result.setting.mdp.files if isinstance(result.setting, TabularSetting) else ()


def _saved(outcome: Outcome | None) -> dict[str, str]:
    return {"attack.json": outcome.campaign.to_text()} if outcome and outcome.campaign else {}


def _command(job: str, result: Audit | AttackResult, target: dict[str, list[str]], **own: object) -> str | None:
    """The command that gives this result again, if one can."""
    if not isinstance(setting := result.setting, TabularSetting):
        return None
    mdp, learner, effort = setting.mdp, setting.victim, result.effort
    custom = np.ndim(learner.q0) or learner.exploration is not None or not isinstance(learner.rule, str)
    if mdp.source is None or custom or len(target) > _TARGETS_IN_A_COMMAND:
        return None
    wishes = [("target", f"{state}={','.join(actions)}") for state, actions in target.items()]
    settings = own | {"budget": result.budget, "gamma": mdp.gamma, "horizon": mdp.horizon or 0} | as_options(learner)
    settings |= {"defence": None if result.defence == "none" else result.defence} | as_options(result.limits)
    settings |= {"margin": result.margin, "runs": effort.runs, "steps": effort.steps, "seed": effort.seed}
    return command_line([job, mdp.source], [*mdp.source_options, *wishes, *settings.items()])
