"""Mains into jobs that a crew could build: a street segment, or a run of pipes that join."""

import numpy as np
import pandas as pd

from qwarden.water.model.mains import Mains

LONGEST_JOB = 1_000.0  # m; one main that is longer stays whole
_SHORT_RUN = 100.0  # m
_WORTH_RENEWING = 0.1  # of the mean saving per metre on its street
NO_JOB = -1


def group_pipes(mains: Mains, pipes: np.ndarray, saving: np.ndarray) -> np.ndarray:
    """The job of each of `pipes`, counted from 0, or NO_JOB for one that new pipe would hardly better.

    Pipes are joined pair by pair, the most alike first, up to LONGEST_JOB. Those with no street to go by are joined
    only until their run is no longer short, so that a bad run is not thinned out with good ones.
    """
    length = mains.size[pipes]
    per_metre = saving / length
    label = _labels(mains)[pipes]
    worth = (saving > 0) & (per_metre >= _WORTH_RENEWING * _street_mean(label, length, per_metre))
    pairs = _pairs(mains, pipes, label, worth, per_metre)
    unlike = np.abs(np.diff(np.log(per_metre[pairs]), axis=1)).ravel()
    leader, run = list(range(len(pipes))), length.tolist()

    def head(pipe: int) -> int:
        while leader[pipe] != pipe:
            leader[pipe] = leader[leader[pipe]]
            pipe = leader[pipe]
        return pipe

    pairs = pairs[np.argsort(unlike.round(9), kind="stable")]
    for (one, other), on_street in zip(pairs.tolist(), (label[pairs[:, 0]] >= 0).tolist(), strict=True):
        one, other = head(one), head(other)
        if (
            one != other
            and run[one] + run[other] <= LONGEST_JOB
            and (on_street or min(run[one], run[other]) < _SHORT_RUN)
        ):
            leader[other], run[one] = one, run[one] + run[other]
    job = np.full(len(pipes), NO_JOB)
    job[worth] = pd.factorize(np.array([head(pipe) for pipe in np.flatnonzero(worth).tolist()], dtype=int))[0]
    return job


def grouped_by(mains: Mains) -> str:
    if (mains.segment != "").any():
        return "street segment"
    if (mains.street != "").any():
        return (
            "adjacency along each street"
            if mains.has_joints
            else "street name, so a job's pipes may lie apart along it"
        )
    return (
        "adjacency"
        if mains.has_joints
        else "nothing, as the mains have no street and no lines: each is a job of its own"
    )


def _labels(mains: Mains) -> np.ndarray:
    """A number for each segment, or failing that each street, and -1 for a main with neither."""
    names = np.where(mains.segment != "", "segment " + mains.segment, pd.Series(mains.street).str.casefold())
    return np.where(names == "", -1, pd.factorize(names)[0])


def _street_mean(label: np.ndarray, length: np.ndarray, per_metre: np.ndarray) -> np.ndarray:
    """The mean saving per metre on each pipe's street, so that a new main beside an old one is left in the ground."""
    on_street = label >= 0
    sums = (np.bincount(label[on_street], each[on_street], 1) for each in (per_metre.clip(0) * length, length))
    saved, metres = (total[label.clip(0)] for total in sums)
    return np.divide(saved, metres, out=np.zeros(len(label)), where=on_street)


def _pairs(mains: Mains, pipes: np.ndarray, label: np.ndarray, worth: np.ndarray, per_metre: np.ndarray) -> np.ndarray:
    """(pairs, 2) Pipes that may share a job. A segment is short enough to need no proof that they touch."""
    by_label = worth & (label >= 0) & ((mains.segment[pipes] != "") | (not mains.has_joints))
    chain = np.flatnonzero(by_label)
    chain = chain[np.lexsort((per_metre[chain], label[chain]))]
    pairs = np.column_stack([chain[:-1], chain[1:]])
    if mains.has_joints and (loose := worth & ~by_label).any():
        position = np.full(mains.sites, -1)
        position[pipes[loose]] = np.flatnonzero(loose)
        touching = position[np.column_stack([mains.near.tail, mains.near.head])]
        pairs = np.vstack([pairs, touching[(touching[:, 0] >= 0) & (touching[:, 0] < touching[:, 1])]])
    return pairs[label[pairs[:, 0]] == label[pairs[:, 1]]]
