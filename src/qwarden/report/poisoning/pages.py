"""The reports of `audit`, `attack` and `reproduce`: one self-contained page, and the same result as JSON."""

import shlex
from pathlib import Path
from typing import Any

import numpy as np

from qwarden.common import words
from qwarden.common.outputs import write_text
from qwarden.common.results import to_json, to_plain
from qwarden.poisoning.jobs.attacking import AttackResult
from qwarden.poisoning.jobs.auditing import Audit
from qwarden.poisoning.victims.dqn import DqnResult
from qwarden.report.page import BLUE, GREY, data_uri, drawing, render
from qwarden.report.poisoning import figures
from qwarden.report.poisoning.policy_map import policy_map
from qwarden.report.reproduction import reproduction_page
from qwarden.reproduction.job import Reproduction

FORMAT_VERSION = 1
_TARGETS_IN_A_COMMAND = 50


def write_report(result: Audit | AttackResult | DqnResult | Reproduction, folder: str | Path) -> Path:
    """Write `report.html` and `result.json` into the folder, and return the page's path."""
    match result:
        case Audit():
            page = _audit_page(result)
        case AttackResult():
            page = _attack_page(result)
        case DqnResult():
            page = _dqn_page(result)
        case Reproduction():
            page = reproduction_page(result, Path(folder))
    write_text(Path(folder) / "result.json", to_json({"format": FORMAT_VERSION} | to_plain(result)))
    return write_text(Path(folder) / "report.html", page)


def _audit_page(audit: Audit) -> str:
    shown = audit.budget or audit.budgets[-1]
    at_shown = [trial for trial in audit.trials if trial.budget == shown]
    return render(
        "poisoning/audit.html",
        result=audit,
        words=words,
        risk=figures.return_at_risk(audit.exposure, audit.no_attacker) if audit.exposure else None,
        axis=figures.budget_axis(audit),
        costs=figures.cost_against_budget(audit),
        returns=figures.return_against_budget(audit),
        timeline=figures.targets_against_time(at_shown, audit.no_attacker, len(audit.target)),
        timeline_budget=shown,
        policies=policy_map(audit),
        command=_command("audit", audit, {}, with_target=audit.target_given),
    )


def _attack_page(result: AttackResult) -> str:
    limits = result.limits
    options = {
        "attack": result.attack,
        "attacker": result.attacker_file and result.attacker_file.name,
        "defence": None if result.defence == "none" else result.defence,
        "total": limits.total,
        "share": limits.share,
        "stop-after": limits.stop_after,
    }
    return render(
        "poisoning/attack.html",
        result=result,
        words=words,
        timeline=figures.targets_against_time([result], result.no_attacker, len(result.target)),
        command=_command("attack", result, options, with_target=True),
    )


def _dqn_page(result: DqnResult) -> str:
    with drawing() as figure:
        axes = figure.add_subplot(xlabel="step", ylabel="share of steps off target", ylim=(-0.03, 1.03))
        axes.plot(result.times, result.off_target, color=BLUE, marker="o", markersize=3, label=result.attack)
        axes.plot(result.times, result.no_attacker.off_target, color=GREY, linestyle="--", label="no attacker")
        figure.legend(loc="outside right center")
        return render("poisoning/dqn.html", result=result, words=words, timeline=data_uri(figure))


def _command(job: str, result: Audit | AttackResult, options: dict[str, Any], *, with_target: bool) -> str | None:
    """The command that gives this result again, if one can."""
    mdp, learner, effort = result.setting.mdp, result.setting.victim, result.effort
    custom = np.ndim(learner.q0) or learner.exploration is not None or not isinstance(learner.rule, str)
    if not mdp.arguments or custom or (with_target and len(result.target) > _TARGETS_IN_A_COMMAND):
        return None
    targets = [f"--target={state}={','.join(actions)}" for state, actions in result.target.items() if with_target]
    options |= {
        "budget": result.budget,
        "gamma": mdp.gamma,
        "horizon": mdp.horizon or 0,
        "learner": learner.rule,
        "epsilon": learner.epsilon,
        "softmax": learner.temperature,
        "alpha": learner.alpha,
        "alpha-decay": learner.alpha_decay,
        "q0": learner.q0,
        "margin": result.margin,
        "runs": effort.runs,
        "steps": effort.steps,
        "seed": effort.seed,
    }
    flags = [f"--{name}={value}" for name, value in options.items() if value is not None]
    return shlex.join(["qwarden", job, *mdp.arguments, *targets, *flags])
