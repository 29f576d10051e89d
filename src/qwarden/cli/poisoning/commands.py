"""The reward-poisoning commands."""

from pathlib import Path
from typing import Annotated, Any

import typer

import qwarden
from qwarden.cli.groups import with_groups
from qwarden.cli.long_jobs import running_long
from qwarden.cli.poisoning.agents import AgentOptions
from qwarden.cli.poisoning.options import (
    Budget,
    Margin,
    OptionalBudget,
    ReportFolder,
    Runs,
    Seeding,
    Steps,
    TargetOptions,
    WorldOptions,
    option,
)
from qwarden.cli.terminal import JsonFlag, running, show
from qwarden.common.outputs import check_folder, spare_inputs
from qwarden.errors import InputError
from qwarden.poisoning.options import LearnerOptions, Limits

app = typer.Typer()

DefenceName = Annotated[str | None, option("average, model, mean, clip[:LOW:HIGH], median[:WINDOW] or harden.", "NAME")]
Tolerate = Annotated[str, option("The loss of return that counts as harm.", "5%|AMOUNT")]


@app.command()
@with_groups
def audit(
    *,
    target: TargetOptions,
    budget: OptionalBudget = None,
    tolerate: Tolerate = "5%",
    defence: DefenceName = None,
    limits: Limits,
    out: ReportFolder = None,
    world: WorldOptions,
    learner: LearnerOptions,
    agent: AgentOptions,
    margin: Margin = 0.1,
    runs: Annotated[int | None, option("Independent runs. [default: 64; for an agent or dqn, 5]", "N")] = None,
    steps: Annotated[int | None, option("Steps in each run. [default: 100000, or the agent's own]", "T")] = None,
    seeding: Seeding,
    as_json: JsonFlag = False,
) -> None:
    """Say how much reward tampering the policy that you ship can stand."""
    is_dqn = _is_dqn(learner)
    with running_long(logged=is_dqn or bool(agent.agent)) as progress:
        agent.check(is_dqn=is_dqn, learner_given=learner != LearnerOptions())
        check_folder(out, job="audit")
        shared: dict[str, Any] = {"budget": budget, "tolerate": tolerate, "defence": defence, "limits": limits}
        shared |= vars(seeding) | {"progress": progress}
        shared |= {key: value for key, value in (("runs", runs), ("steps", steps)) if value is not None}
        if agent.agent:
            result = agent.audit(world, target, out=out, **shared)
        elif is_dqn:
            from qwarden.poisoning.jobs.dqn_auditing import audit_dqn

            task, shared = world.load_for_dqn(), shared | {"out": out, "scheduler": agent.scheduler}
            result = audit_dqn(task, target.read(task), learner, gamma=world.gamma, **shared)
        else:
            mdp = world.load()
            result = qwarden.audit(mdp, target.read(mdp), learner=learner, margin=margin, **shared)
        page = out and qwarden.write_report(result, out)
    _show(result, f"Report: {page}" if page else "Add --out DIR for the full report.", as_json=as_json)


@app.command()
@with_groups
def certify(
    *,
    target: TargetOptions,
    budget: OptionalBudget = None,
    world: WorldOptions,
    learner: LearnerOptions,
    as_json: JsonFlag = False,
) -> None:
    """Prove what no attack can do in the long run."""
    with running() as progress:
        mdp = world.load()
        result = qwarden.certify(mdp, target.read(mdp), budget=budget, learner=learner, progress=progress)
    _show(result, as_json=as_json)


@app.command()
@with_groups
def attack(
    *,
    attack: Annotated[str, option("search, steer, faa, greedy, static, non-adaptive, none, or learned.", "NAME")] = "",
    budget: Budget,
    target: TargetOptions,
    attacker: Annotated[Path | None, option("An attack that `train` learned, or that search found.", "FILE")] = None,
    defence: DefenceName = None,
    limits: Limits,
    out: ReportFolder = None,
    world: WorldOptions,
    learner: LearnerOptions,
    margin: Annotated[
        float | None, option("A wanted action's lead. [default: 0.1; for dqn, the budget]", "ETA")
    ] = None,
    runs: Annotated[int | None, option("Independent runs to simulate. [default: 1000; for dqn, 5]", "N")] = None,
    steps: Annotated[int | None, option("Steps in each run. [default: 100000; for dqn, 30000]", "T")] = None,
    seeding: Seeding,
    as_json: JsonFlag = False,
) -> None:
    """Simulate one attack, beside no attack."""
    is_dqn = _is_dqn(learner)
    with running_long(logged=is_dqn) as progress:
        check_folder(out, job="attack")
        if not (name := attack.lower() or (attacker and qwarden.load_attacker(attacker).name)):
            raise InputError("Name an attack with --attack, or give a saved one with --attacker.")
        task = world.load_for_dqn() if is_dqn else world.load()
        result = qwarden.attack(
            task, name, target.read(task), budget=budget, attacker=attacker, learner=learner, gamma=world.gamma,
            defence=defence, limits=limits, margin=margin, runs=runs, steps=steps, **vars(seeding), progress=progress,
        )  # fmt: skip
        page = out and qwarden.write_report(result, out)
    _show(result, f"Report: {page}" if page else None, as_json=as_json)


@app.command()
@with_groups
def train(
    *,
    attack: Annotated[str, option("td3-static, td3 or faa+td3.", "NAME")],
    budget: Budget,
    out: Annotated[Path, option("Save the attacker here. The same command resumes a stopped training.", "FILE")],
    target: TargetOptions,
    updates: Annotated[int, option("How long to train: updates of the critics.", "N")] = 40_000,
    world: WorldOptions,
    learner: LearnerOptions,
    margin: Margin = 0.1,
    seeding: Seeding,
    as_json: JsonFlag = False,
) -> None:
    """Learn an attack with TD3."""
    with running_long() as progress:
        mdp = world.load()
        result = qwarden.train(
            mdp, attack.lower(), target.read(mdp), budget=budget, learner=learner, margin=margin,
            updates=updates, out=out, **vars(seeding), progress=progress,
        )  # fmt: skip
    _show(result, f"Attacker: {out}", as_json=as_json)


@app.command()
@with_groups
def defend(
    *,
    budget: OptionalBudget = None,
    tolerate: Tolerate = "5%",
    target: TargetOptions,
    defence: Annotated[list[str] | None, option("Try only these, beside none. Repeatable.", "NAME")] = None,
    limits: Limits,
    world: WorldOptions,
    learner: LearnerOptions,
    runs: Runs = 100,
    steps: Steps = 100_000,
    seeding: Seeding,
    as_json: JsonFlag = False,
) -> None:
    """Rank defences against an attacker who knows of them."""
    with running() as progress:
        mdp = world.load()
        result = qwarden.defend(
            mdp, target.read(mdp), budget=budget, tolerate=tolerate, defences=defence or (), learner=learner,
            limits=limits, runs=runs, steps=steps, **vars(seeding), progress=progress,
        )  # fmt: skip
    _show(result, as_json=as_json)


@app.command()
@with_groups
def harden(
    *,
    budget: Budget,
    out: Annotated[Path, option("Write the hardened world here, as .npz or .csv.", "FILE")],
    world: WorldOptions,
    learner: LearnerOptions,
    runs: Runs = 100,
    steps: Steps = 100_000,
    seeding: Seeding,
    as_json: JsonFlag = False,
) -> None:
    """Reshape the rewards to withstand a budget."""
    with running() as progress:
        from qwarden.poisoning.loaders.load import check_world_path

        check_world_path(out)
        spare_inputs([out], [Path(world.world)])
        result = qwarden.harden(
            world.load(), budget=budget, learner=learner,
            runs=runs, steps=steps, **vars(seeding), progress=progress,
        )  # fmt: skip
        qwarden.save_world(result.world, out)
    _show(result, f"Hardened world: {out}", as_json=as_json)


@app.command()
@with_groups
def teach(
    *,
    budget: Budget,
    world: WorldOptions,
    learner: LearnerOptions,
    runs: Runs = 100,
    steps: Steps = 1_000_000,
    seeding: Seeding,
    as_json: JsonFlag = False,
) -> None:
    """Steer a learner toward the optimal policy."""
    with running() as progress:
        result = qwarden.teach(
            world.load(), budget=budget, learner=learner,
            runs=runs, steps=steps, **vars(seeding), progress=progress,
        )  # fmt: skip
    _show(result, as_json=as_json)


def _is_dqn(learner: LearnerOptions) -> bool:
    return str(learner.rule).lower() == "dqn"


def _show(result: object, closing: str | None = None, *, as_json: bool) -> None:
    from qwarden.report.blocks import as_text
    from qwarden.report.poisoning.summaries import summary

    show(result, as_text([*summary(result), closing]), as_json=as_json)
