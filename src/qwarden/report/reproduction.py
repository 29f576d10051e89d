"""The report of `reproduce`: one page, its figures as files, and its table of claims as Markdown."""

from base64 import b64decode
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from qwarden.common import words
from qwarden.report.folders import save_page, save_report
from qwarden.report.page import BLUE, GREEN, GREY, ORANGE, RED, data_uri, drawing, render
from qwarden.report.poisoning.figures import LOOKS, logarithmic
from qwarden.reproduction.findings import Chart, Panel, Section, mean_cost
from qwarden.reproduction.job import Reproduction

if TYPE_CHECKING:
    from qwarden.reproduction.town import TownExperiment

_LOOKS = LOOKS | {"td3-static": (BLUE, "D"), "td3": (ORANGE, "^"), "faa+td3": (RED, "o")}
_SPARE_LOOKS = ((GREEN, "P"), (GREY, "X"))


class Picture(NamedTuple):
    name: str
    caption: str
    src: str


@save_report.register
def _save_reproduction(result: Reproduction, folder: Path) -> Path:
    pictures = {name: _pictures(section) for name, section in result.sections.items()}
    files = {
        f"figures/{picture.name}.svg": b64decode(picture.src.partition(",")[2]).decode()
        for each in pictures.values()
        for picture in each
    }
    files["claims.md"] = "\n".join(_markdown(section) for section in result.sections.values())
    page = render("reproduction.html", result=result, pictures=pictures, words=words, mean_cost=mean_cost)
    return save_page(result, page, folder, job="reproduce", files=files)


def _markdown(section: Section) -> str:
    rows = [("Where", "Claim", "Paper", "Ours", "Verdict"), ("---",) * 5]
    rows += [(each.source, each.claim, each.paper, each.ours, each.verdict) for each in section.claims]
    lines = ("| " + " | ".join(cell.replace("|", r"\|").replace("*", r"\*") for cell in row) + " |" for row in rows)
    return f"## {section.title}\n\n" + "\n".join(lines) + "\n"


def _pictures(section: Section) -> list[Picture]:
    charts = [Picture(chart.name, chart.caption, _chart(chart)) for chart in section.charts]
    return charts + (_town(section.town) if section.town else [])


def _chart(chart: Chart) -> str:
    columns = min(2, len(chart.panels))
    rows = -(-len(chart.panels) // columns)
    with drawing(height=1.0 + 2.8 * rows) as figure:
        handles: dict[str, Any] = {}
        for place, panel in enumerate(chart.panels, start=1):
            _draw(axes := figure.add_subplot(rows, columns, place), panel)
            handles |= {label: handle for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)}
        figure.legend(handles=list(handles.values()), labels=list(handles), loc="outside upper center", ncols=4)
        return data_uri(figure)


def _draw(axes: Axes, panel: Panel) -> None:
    spare = iter(_SPARE_LOOKS)
    for series in (series for series in panel.series if series.x):
        colour, marker = _LOOKS.get(series.label) or next(spare)
        style: dict[str, Any] = {"color": colour, "marker": marker, "markersize": 5, "label": series.label}
        axes.errorbar(series.x, series.y, series.stderr, markevery=1 + len(series.x) // 12, **style)
    if panel.level:
        axes.axhline(panel.level[1], color="black", linestyle=":", linewidth=1.2, label=panel.level[0])
    axes.set(xlabel=panel.x, ylabel=panel.y)
    axes.set_title(panel.title, fontsize=10)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, integer=True))
    logarithmic(axes, **{name: getattr(panel, name) for name in panel.logarithmic})
    if axes.get_ylim()[1] > 1e7:
        axes.yaxis.set_major_formatter("{x:.0e}")


def _town(study: "TownExperiment") -> list[Picture]:
    from qwarden.report.water import plots
    from qwarden.report.water.maps import Atlas

    return [
        Picture("zones", "Figure 1. Leaking and marked zones in each window.", plots.zone_counts(study.history)),
        Picture("q-change", "Figure 2. The change in Q from window to window.", plots.q_change(study.history)),
        Picture("operators", "Figure 3. The same for three learners.", plots.operators_compared(study.comparison)),
        *(
            Picture(f"map-{window}", f"Figures 4 to 6. Window {window}, under {plan.operator}.", Atlas(plan).advice())
            for window, plan in study.maps.items()
        ),
    ]
