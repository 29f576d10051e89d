"""The options that the reward-poisoning commands share."""

import ast
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from qwarden.cli.terminal import show
from qwarden.errors import InputError

if TYPE_CHECKING:
    import gymnasium

    from qwarden.poisoning.mdp.model import Mdp


def option(summary: str, metavar: str, *names: str) -> Any:
    return typer.Option(*names, help=summary, metavar=metavar)


Budget = Annotated[float, option("The largest change to one reward.", "D")]
OptionalBudget = Annotated[float | None, option("The largest change to one reward that you fear.", "D")]
Margin = Annotated[float, option("The lead that greedy and faa give a wanted action.", "ETA")]
Runs = Annotated[int, option("Independent runs to simulate.", "N")]
Steps = Annotated[int, option("Steps in each run.", "T")]
Threads = Annotated[int | None, option("It changes no result. [default: all cores]", "N")]
Encoding = Annotated[str | None, option("Of the tables, if not UTF-8, UTF-16 or Windows-1252.", "NAME")]
ReportFolder = Annotated[Path | None, option("Write report.html and result.json here.", "DIR")]


@dataclass(frozen=True, kw_only=True)
class WorldOptions:
    world: Annotated[str, typer.Argument(help="chain:5, grid:10, a Gymnasium id, a table, a log or an .npz file.")]
    gamma: Annotated[float | None, option("The discount. [default: the file's, or 0.9; with --agent, 1]", "G")] = None
    horizon: Annotated[int | None, option("Steps in an episode, or 0 for no limit. [default: the world's]", "H")] = None
    start: Annotated[list[str] | None, option("Start here. Repeat it for several.", "STATE")] = None
    env_arg: Annotated[list[str] | None, option("An option of the Gymnasium world. Repeatable.", "KEY=VALUE")] = None
    layout: Annotated[
        str | None, option("The order of an array's axes, where its shape leaves it open.", "ASS|SAS")
    ] = None
    encoding: Encoding = None
    keep_flagged: Annotated[
        bool, typer.Option("--keep-flagged", help="Vouch for the rows of a log that look tampered with.")
    ] = False

    @property
    def _env_args(self) -> dict[str, Any]:
        return keywords(self.env_arg, "--env-arg")

    @property
    def _making_args(self) -> dict[str, Any]:
        return self._env_args | ({} if self.horizon is None else {"max_episode_steps": self.horizon or -1})

    def maker(self) -> "Callable[[], gymnasium.Env]":
        """For an agent, which needs a new environment for each run."""
        from qwarden.poisoning.environments.worlds import WorldEnv
        from qwarden.poisoning.loaders.gym import make_env
        from qwarden.poisoning.victims.judges import is_gymnasium_id

        if is_gymnasium_id(self.world) and not (self.start or self.layout):
            return partial(make_env, self.world, self._making_args)
        return partial(WorldEnv, self.load())

    def load_for_dqn(self) -> "Mdp | gymnasium.Env":
        """A DQN also learns in a Gymnasium world that has no table."""
        from qwarden.poisoning.environments.worlds import has_table
        from qwarden.poisoning.loaders.gym import make_env
        from qwarden.poisoning.victims.judges import is_gymnasium_id

        if not is_gymnasium_id(self.world) or has_table(env := make_env(self.world, self._making_args)):
            return self.load()
        if self.start or self.layout:
            raise InputError(f"{self.world} has no table of states, so it takes no --start or --layout.")
        return env

    def load(self) -> "Mdp":
        from qwarden.poisoning.loaders.load import load_world

        layout: Any = self.layout and self.layout.upper()
        return load_world(
            self.world, gamma=self.gamma, horizon=self.horizon, start=self.start, env_args=self._env_args,
            layout=layout, encoding=self.encoding, keep_flagged=self.keep_flagged,
        )  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class TargetOptions:
    target: Annotated[
        list[str] | None, option("Actions that the attacker wants in a state. Repeatable.", "S=A[,A]")
    ] = None
    target_file: Annotated[Path | None, option("A table of state and action: a whole policy.", "FILE")] = None

    def read(self, world: "Mdp | gymnasium.Env | None") -> dict[Any, list[Any]] | None:
        names = world.actions.given if world and hasattr(world, "actions") else None
        wishes: dict[Any, list[Any]] = {}
        if self.target_file:
            from qwarden.poisoning.mdp.wishes import read_target

            encoding = dict(getattr(world, "source_options", ())).get("encoding")
            wishes = read_target(self.target_file, encoding, tell=_note)
        for text in self.target or ():
            state, actions = _split(text, "--target", "STATE=ACTION", last=True)
            listed = [actions] if actions in (names or ()) else actions.split(",")
            wishes.setdefault(state, []).extend(listed)
        return wishes or None


@dataclass(frozen=True, kw_only=True)
class Seeding:
    seed: Annotated[int, option("The same seed gives the same result.", "N")] = 0
    threads: Threads = None


def keywords(texts: list[str] | None, flag: str) -> dict[str, Any]:
    return {key: _literal(value) for key, value in (_split(text, flag, "KEY=VALUE") for text in texts or ())}


def _note(text: str) -> None:
    with redirect_stdout(sys.stderr):
        show(None, text, as_json=False)


def _split(text: str, name: str, form: str, *, last: bool = False) -> tuple[str, str]:
    left, _, right = text.rpartition("=") if last else text.partition("=")
    if not left.strip() or not right.strip():
        raise InputError(f"Write {name} as {form}, not {text!r}.")
    return left.strip(), right.strip()


def _literal(text: str) -> Any:
    """A Python literal, or else the text. `false` must not arrive as a word, which would count as true."""
    try:
        return ast.literal_eval(
            {"true": "True", "false": "False", "no": "False", "none": "None"}.get(text.lower(), text)
        )
    except (ValueError, SyntaxError):
        return text
