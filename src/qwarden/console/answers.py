"""The desk's results as JSON. Their sentences are the reports' own, so that a screen and a page never differ."""

from typing import Any

from qwarden.common.results import to_plain
from qwarden.report.water import shutdown_words
from qwarden.report.water.checks import loss_words, tank_words
from qwarden.water.hydraulics.closures import HydraulicCheck
from qwarden.water.jobs.isolating import Shutdown
from qwarden.water.operator.desk import Desk
from qwarden.water.operator.situation import Situation
from qwarden.water.readers.journal import Entry

Json = dict[str, Any]


def entry_json(entry: Entry, desk: Desk) -> Json:
    return to_plain({"id": entry.id, "at": entry.at, **vars(entry.post), "undone_by": desk.undone_by(entry)})


def situation_json(situation: Situation) -> Json:
    plain, advice = to_plain(situation), situation.advice or situation.closures
    shown = plain["advice"] or plain["closures"]
    if advice is None:
        return plain
    _add_words(shown["hydraulics"], advice.hydraulics)
    for closure, step in zip(shown["isolate"], advice.isolate, strict=True):
        _add_words(closure["hydraulics"], step.hydraulics)
    for closure, held in zip(shown["held_back"], advice.held_back, strict=True):
        _add_words(closure["hydraulics"], held.hydraulics)
        _add_words(closure["hydraulics_together"], held.hydraulics_together)
    return plain


def shutdown_json(shutdown: Shutdown) -> Json:
    alarms, effect = list(shutdown_words.alarms(shutdown)), list(filter(None, shutdown_words.effect(shutdown)))
    warn = list(filter(None, shutdown_words.whom_to_warn(shutdown, in_a_table=0)))
    return to_plain(shutdown) | {"words": {"alarms": alarms, "effect": effect, "whom_to_warn": warn}}


def _add_words(plain: Json, check: HydraulicCheck | None) -> None:
    if check:
        plain["words"] = loss_words(check) + tank_words(check)
