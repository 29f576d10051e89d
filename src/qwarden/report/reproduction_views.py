"""What a reproduction shows in a notebook: the papers' claims, and how they fared."""

import pandas as pd
from matplotlib.axes import Axes

from qwarden.common.results import to_plain
from qwarden.report.notebook import draw, draw_bars, table
from qwarden.reproduction.job import Reproduction


@table.register
def _claims(result: Reproduction) -> pd.DataFrame:
    return pd.DataFrame(
        {"section": name} | to_plain(claim) for name, section in result.sections.items() for claim in section.claims
    )


@draw.register
def _verdicts(result: Reproduction, axes: Axes) -> None:
    draw_bars(axes, pd.Series(result.verdicts))
    axes.set_xlabel("claims")
