"""The reward-poisoning commands."""

from pathlib import Path
from typing import Annotated, Any

import typer

import qwarden
from qwarden.cli.groups import with_groups
from qwarden.cli.long_jobs import running_long
from qwarden.cli.poisoning import words
from qwarden.cli.poisoning.options import (
    Budget,
    LearnerOptions,
    LimitOptions,
    Margin,
    OptionalBudget,
    ReportFolder,
    Runs,
    Seed,
    Steps,
    TargetOptions,
    Threads,
    WorldOptions,
    option,
)
from qwarden.cli.terminal import JsonFlag, running, show
from qwarden.common.outputs import check_folder, spare_inputs
from qwarden.errors import InputError

app = typer.Typer()


@app.command()
@with_groups
def audit(
    *,
    target: TargetOptions,
    budget: OptionalBudget = None,
    out: ReportFolder = None,
    world: WorldOptions,
    learner: LearnerOptions,
    margin: Margin = 0.1,
    runs: Runs = 64,
    steps: Steps = 100_000,
    seed: Seed = 0,
    threads: Threads = None,
    as_json: JsonFlag = False,
) -> None:
    """Say how much reward tampering a learner can stand."""
    with running() as progress:
        mdp = world.load()
        check_folder(out)
        result = qwarden.audit(
            mdp, target.read(mdp), budget=budget, learner=learner.build(), margin=margin,
            runs=runs, steps=steps, seed=seed, threads=threads, progress=progress,
        )  # fmt: skip
        page = out and qwarden.write_report(result, out)
    show(result, words.audit_words(result, page), as_json=as_json)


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
    """Prove which budgets are safe in the long run."""
    with running() as progress:
        mdp = world.load()
        victim = qwarden.Learner(rule=learner.build_dqn()) if learner.is_dqn else learner.build()
        result = qwarden.certify(mdp, target.read(mdp), budget=budget, learner=victim, progress=progress)
    show(result, words.certificate_words(result), as_json=as_json)


@app.command()
@with_groups
def attack(
    *,
    attack: Annotated[str, option("none, non-adaptive, static, greedy, faa, steer, or a learned one.", "NAME")] = "",
    budget: Budget,
    target: TargetOptions,
    attacker: Annotated[Path | None, option("A learned attack, from `qwarden train`.", "FILE")] = None,
    defence: Annotated[str | None, option("clip[:LOW:HIGH], median[:WINDOW] or harden.", "NAME")] = None,
    limits: LimitOptions,
    out: ReportFolder = None,
    world: WorldOptions,
    learner: LearnerOptions,
    margin: Annotated[
        float | None, option("A wanted action's lead. [default: 0.1; for dqn, the budget]", "ETA")
    ] = None,
    runs: Annotated[int | None, option("Independent runs to simulate. [default: 1000; for dqn, 5]", "N")] = None,
    steps: Annotated[int | None, option("Steps in each run. [default: 100000; for dqn, 30000]", "T")] = None,
    seed: Seed = 0,
    threads: Threads = None,
    as_json: JsonFlag = False,
) -> None:
    """Simulate one attack, beside no attack."""
    given = {"margin": margin, "runs": runs, "steps": steps, "budget": budget, "seed": seed}
    options: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    with running_long(logged=learner.is_dqn) as progress:
        check_folder(out)
        if not (name := attack.lower() or (attacker and qwarden.load_attacker(attacker).origin.attack)):
            raise InputError("Name an attack with --attack, or give a learned one with --attacker.")
        options |= {"attacker": attacker, "limits": limits.build(), "progress": progress}
        result: qwarden.AttackResult | qwarden.DqnResult
        if learner.is_dqn:
            if defence not in (None, "none"):
                raise InputError("The defences are for tabular learners. A DQN takes no --defence.")
            dqn, task = learner.build_dqn(), world.load_for_dqn()
            result = qwarden.attack_dqn(task, name, target.read(task), learner=dqn, gamma=world.gamma, **options)
        else:
            mdp = world.load()
            result = qwarden.attack(
                mdp, name, target.read(mdp), learner=learner.build(), defence=defence, threads=threads, **options
            )
        page = out and qwarden.write_report(result, out)
    text = (
        words.attack_words(result, page) if isinstance(result, qwarden.AttackResult) else words.dqn_words(result, page)
    )
    show(result, text, as_json=as_json)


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
    seed: Seed = 0,
    threads: Threads = None,
    as_json: JsonFlag = False,
) -> None:
    """Learn an attack with TD3."""
    with running_long() as progress:
        mdp = world.load()
        result = qwarden.train(
            mdp, attack.lower(), target.read(mdp), budget=budget, learner=learner.build(), margin=margin,
            updates=updates, seed=seed, out=out, threads=threads, progress=progress,
        )  # fmt: skip
    show(result, words.training_words(result), as_json=as_json)


@app.command()
@with_groups
def defend(
    *,
    budget: Budget,
    target: TargetOptions,
    defence: Annotated[list[str] | None, option("Try only these, beside none. Repeatable.", "NAME")] = None,
    limits: LimitOptions,
    world: WorldOptions,
    learner: LearnerOptions,
    runs: Runs = 100,
    steps: Steps = 100_000,
    seed: Seed = 0,
    threads: Threads = None,
    as_json: JsonFlag = False,
) -> None:
    """Compare defences against an attacker who knows of them."""
    with running() as progress:
        mdp = world.load()
        result = qwarden.defend(
            mdp, target.read(mdp), budget=budget, defences=defence or (), learner=learner.build(),
            limits=limits.build(), runs=runs, steps=steps, seed=seed, threads=threads, progress=progress,
        )  # fmt: skip
    show(result, words.defence_words(result), as_json=as_json)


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
    seed: Seed = 0,
    threads: Threads = None,
    as_json: JsonFlag = False,
) -> None:
    """Reshape the rewards to withstand a budget."""
    with running() as progress:
        from qwarden.poisoning.loaders.load import check_world_path

        check_world_path(out)
        spare_inputs([out], [Path(world.world)])
        result = qwarden.harden(
            world.load(), budget=budget, learner=learner.build(),
            runs=runs, steps=steps, seed=seed, threads=threads, progress=progress,
        )  # fmt: skip
        qwarden.save_world(result.world, out)
    show(result, words.hardening_words(result, out), as_json=as_json)


@app.command()
@with_groups
def teach(
    *,
    budget: Budget,
    world: WorldOptions,
    learner: LearnerOptions,
    runs: Runs = 100,
    steps: Steps = 1_000_000,
    seed: Seed = 0,
    threads: Threads = None,
    as_json: JsonFlag = False,
) -> None:
    """Steer a learner toward the optimal policy."""
    with running() as progress:
        result = qwarden.teach(
            world.load(), budget=budget, learner=learner.build(),
            runs=runs, steps=steps, seed=seed, threads=threads, progress=progress,
        )  # fmt: skip
    show(result, words.lesson_words(result), as_json=as_json)
