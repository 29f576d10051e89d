"""A renewal plan as JSON, with a line for each main. Indenting half a million of them would take gigabytes."""

import json
from dataclasses import replace
from typing import Any

from qwarden.common.results import to_json
from qwarden.water.jobs.renewing import Renewal


def renewal_json(plan: Renewal) -> str:
    encode = json.JSONEncoder(allow_nan=False, default=_as_dict).encode
    before, _, after = to_json(replace(plan, pipes=())).rpartition('"pipes": []')
    return "".join([before, '"pipes": [\n', ",\n".join(map(encode, plan.pipes)), "\n]", after])


def _as_dict(row: Any) -> dict[str, Any]:
    return {name: getattr(row, name) for name in row.__slots__}
