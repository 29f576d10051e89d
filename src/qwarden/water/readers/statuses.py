"""What a log says of the state of each leak. A word of doubt or negation beats a word of completion."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from qwarden.water.model.breaks import DAY, STALE_DAYS, Status
from qwarden.water.model.names import heading_words, words

_MENDED = r"(repaired|fixed|replaced|clamped)"
_DONE = rf"({_MENDED}|complete|closed|resolved|done|finished|restored)"
_CALLED_OFF = r"(cancel\w*|voided|duplicate\w*|false alarm|rejected|entered in error)"
_NO_LEAK = r"\b(no|not a) (leak|break)s?( (was )?(found|detected))?\b"
_HARMLESS = (
    r"\b(no (further|more|other) \w+( (needed|required))?|no (issue|problem)s?|new (pipe|main|section|clamp|valve)s?"
    r"|under (warranty|budget|pressure)|(road|street|lane|valve)s? (re ?)?open(ed)?|as (scheduled|planned|reported))\b"
)
# Shutting a valve mends nothing.
_SHUT = (
    r"\b(valve|main|road|street|lane|sidewalk|water|supply)s? (is |was )?(closed|shut|off)\b"
    r"|\bclosed (off|valve|road)"
)
_UNDER_WAY = (
    r"\b((re ?)?open|active|new\b|progress|ongoing|reported|assigned|scheduled|leaking|hold|investigat|under"
    r"|outstanding|await|waiting|pending|dispatched|isolated|repairing|not (yet )?started|temp\b|temporar|deferred"
    r"|(repair|work)s? (is )?(needed|required|planned|failed)|needs?\b)"
)
_DOUBT = (
    r"\b(not|non|no|never|cannot|cant|couldnt|isnt|wasnt|hasnt|wont|didnt|unable|without|being|be|getting|part|partly"
    r"|partial\w*|half|almost|nearly|mostly|possibl\w|probabl\w|maybe|perhaps|likely|presum\w+|assumed|believed"
    r"|apparently|reportedly|supposedly|unconfirmed|unverified|unsure|tbc|fail\w*|still|again|but|yet|until|if|when"
    r"|once|interim|provisional\w*|expected|should|will)\b"
)
_OF_A_PIPE = r"(inactive|retired|abandoned|decommissioned|removed|proposed|existing|(not )?(in|out of) (service|use))\b"
_YES, _NO = {"y", "yes", "true", "t", "1", "x"}, {"n", "no", "false", "f", "0"}
# For a column of yes and no: its name, and what each answer means.
_FLAGS = {
    r"(cancell?ed|duplicate|void|voided|false alarm)": (Status.CANCELLED, Status.UNKNOWN),
    r"(repaired|fixed|completed?|closed|resolved|done)": (Status.COMPLETED, Status.OPEN),
    r"(open|leaking|ongoing|outstanding|unrepaired)": (Status.OPEN, Status.COMPLETED),
}
_CAUTION = np.argsort([Status.UNKNOWN, Status.COMPLETED, Status.OPEN, Status.CANCELLED])


def parse_status(column: pd.Series) -> np.ndarray:
    meanings = _flag_meanings(column) or {cell: _read(cell) for cell in column.unique()}
    return column.map(meanings).to_numpy(dtype=np.int8)


def is_leak_status(column: pd.Series) -> bool:
    """Whether a column with a likely name is about the leak, and not about the pipe or something else."""
    name, cells = heading_words(str(column.name)), [_plain(cell) for cell in column.unique() if cell]
    if _any(r"\b(repaired|fixed|complete|resolved|leaking)", cells):
        return True
    names_a_pipe = re.search(r"\b(pipe|asset|main|life ?cycle)", name) and not re.search("break|leak|repair", name)
    if names_a_pipe or (_any(f"^{_OF_A_PIPE}", cells) and not _any(r"\b(open|closed|progress)\b", cells)):
        return False
    return bool(cells) and ("stat" in name.replace("state", "") or any(map(_read, cells)))


def is_only_active(column: pd.Series, time: np.ndarray) -> bool:
    """Years of breaks that are all "active" are breaks of pipes that are still in use."""
    known = time[~np.isnat(time)]
    is_long = len(known) > 0 and np.ptp(known) > STALE_DAYS * DAY
    return bool(is_long) and {_plain(cell) for cell in column.unique() if _read(cell)} == {"active"}


def find_flags(table: pd.DataFrame) -> list[str]:
    """The columns of yes and no that say whether a leak is repaired, open or cancelled."""
    return [name for name in table.columns if _flag_meanings(table[name])]


def with_flags(status: np.ndarray, flags: pd.DataFrame) -> np.ndarray:
    """Where they disagree, cancelled beats open, and open beats completed."""
    for name in flags.columns:
        flagged = parse_status(flags[name])
        status = np.where(_CAUTION[flagged] > _CAUTION[status], flagged, status)
    return status


def _read(cell: str) -> Status:
    text = re.sub(_HARMLESS, "", _plain(cell))
    text, no_leak = re.subn(_NO_LEAK, "", text)
    done = re.search(rf"\b{_DONE}", text)
    called_off = no_leak or re.search(rf"\b{_CALLED_OFF}|^(closed )?void( closed)?$", text)
    in_doubt = "?" in cell or re.search(_DOUBT, text)
    if re.search(rf"{_UNDER_WAY}|\b(un|in){_DONE}", text) or (in_doubt and (done or called_off or "repair" in text)):
        return Status.OPEN
    if called_off and not (no_leak and re.search(_MENDED, text)):
        return Status.CANCELLED
    if re.search(rf"\b{_DONE}", rest := re.sub(_SHUT, "", text)):
        return Status.COMPLETED
    return Status.UNKNOWN if rest == text else Status.OPEN


def _flag_meanings(column: pd.Series) -> dict[str, Status]:
    """What each cell says, or nothing if the column is no such flag."""
    name = heading_words(str(column.name))
    for pattern, (yes, no) in _FLAGS.items():
        if re.fullmatch(rf"(is |was |still |leak |break |repair |work |job )*{pattern}( flag| y n)?", name):
            answers = dict.fromkeys(_YES, yes) | dict.fromkeys(_NO, no) | {"": Status.UNKNOWN}
            cells = column.unique()
            if any(cells) and all(cell.lower() in answers for cell in cells):
                return {cell: answers[cell.lower()] for cell in cells}
    return {}


def _plain(cell: str) -> str:
    return " ".join(words(cell))


def _any(pattern: str, cells: Iterable[str]) -> bool:
    return any(re.search(pattern, cell) for cell in cells)
