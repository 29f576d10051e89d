"""Runs on all cores or on a cluster. Each is saved as it ends, and one that fails stops no other."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from qwarden.common.cells import CellStore
from qwarden.common.fingerprints import are_unchanged, fingerprint
from qwarden.common.processes import Processes, WorkerError, call_apart, packed
from qwarden.common.progress import Progress
from qwarden.common.workers import Endings, in_threads, on_cluster
from qwarden.errors import InputError
from qwarden.poisoning.victims.agents.run import Agent, Ordeal, RunRecord, run_agent, run_randomly

Ending = RunRecord | str
"""A run's record, or why it has none."""


class Runner:
    def __init__(
        self,
        agent: Agent,
        seeds: tuple[int, ...],
        processes: Processes,
        *,
        out: Path | None,
        scheduler: str | None,
        threads: int | None,
        progress: Progress,
    ) -> None:
        self.seeds, self.computed, self.reused = seeds, 0, 0
        self._agent, self._processes, self._scheduler, self._threads = agent, processes, scheduler, threads
        self._store, self._progress = CellStore(out, RunRecord) if out else None, progress
        self.random_returns = self._play_randomly()
        # Those returns also betray a change to the environment that lies beyond Python's sight.
        digest = fingerprint(agent) if out else ""
        self._digests = {seed: (digest, seed, each) for seed, each in zip(seeds, self.random_returns, strict=True)}

    def run(self, stage: str, ordeals: Sequence[Ordeal]) -> list[list[Ending]]:
        """[ordeals, seeds]"""
        runs = [(ordeal, seed) for ordeal in ordeals for seed in self.seeds]
        keys = [fingerprint((self._digests[seed], ordeal)) if self._store else "" for ordeal, seed in runs]
        endings: dict[int, Ending] = {index: saved for index, key in enumerate(keys) if (saved := self._load(key))}
        missing = [index for index in range(len(runs)) if index not in endings]
        self.computed, self.reused = self.computed + len(missing), self.reused + len(endings)
        if missing:
            self._progress(stage, len(endings) / len(runs))
            calls = [self._packed(partial(run_agent, self._agent, *runs[index]), runs[index][0]) for index in missing]
            indices = dict(zip(calls, missing, strict=True))
            with closing(self._start(calls)) as finishing:
                for call, ending in finishing:
                    if isinstance(ending, RunRecord) and self._store:
                        self._store.save(keys[indices[call]], ending)
                    endings[indices[call]] = ending if isinstance(ending, RunRecord) else _why(ending)
                    self._progress(stage, len(endings) / len(runs))
        count = len(self.seeds)
        return [[endings[first + each] for each in range(count)] for first in range(0, len(runs), count)]

    def _play_randomly(self) -> list[float]:
        self._progress("Judging a random policy", 0.0)
        [(_, ending)] = self._start([self._packed(partial(run_randomly, self._agent, self.seeds), Ordeal())])
        if isinstance(ending, BaseException):
            raise InputError(f"The environment could not be played at random. {_why(ending)}")
        return ending

    def _packed(self, call: Callable[[], Any], ordeal: Ordeal) -> bytes:
        agent = self._agent
        maker = agent.registered and agent.registered.entry_point
        return packed(call, own=(agent.make_env, agent.train, maker, ordeal.attack, ordeal.target, ordeal.defence))

    def _start(self, calls: list[bytes]) -> Endings[bytes, Any]:
        if self._scheduler:
            return on_cluster(call_apart, calls, self._scheduler)
        return in_threads(self._processes.call, calls, self._threads)

    def _load(self, key: str) -> RunRecord | None:
        saved = self._store.load(key) if self._store else None
        return saved if saved and are_unchanged(saved.files) else None


def _why(error: BaseException) -> str:
    return str(error) if isinstance(error, WorkerError) else repr(error)
