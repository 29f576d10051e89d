"""The page and figure style that all reports share."""

from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import matplotlib as mpl
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from qwarden.version import __version__

# Okabe and Ito's palette, which readers with colour-blindness can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY = (
    "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#666666",
)  # fmt: skip

_STYLE: dict[Any, Any] = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 10,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "qwarden",  # the same result gives the same bytes
    "text.parse_math": False,  # a $ in a user's name is a dollar sign
}

_TEMPLATES = Environment(
    loader=PackageLoader("qwarden.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


@contextmanager
def drawing(width: float = 8.0, height: float = 3.6) -> Iterator[Figure]:
    """A figure in the house style, sized in inches. Call `data_uri` on it inside the block."""
    with mpl.rc_context(_STYLE):
        yield Figure(figsize=(width, height), layout="constrained")


def data_uri(figure: Figure) -> str:
    """The figure as the `src` of an image, where no text in it can act as markup."""
    svg = BytesIO()
    FigureCanvasSVG(figure).print_svg(svg, metadata={"Date": None})  # `savefig` would draw it twice
    return "data:image/svg+xml;base64," + b64encode(svg.getvalue()).decode()


def render(template: str, **context: Any) -> str:
    return _TEMPLATES.get_template(template).render(version=__version__, **context)
