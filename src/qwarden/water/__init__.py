"""From a city's break log to a forecast, a safe route and isolation advice.

city = water.read_city("breaks.csv", "zones.geojson")
advice = water.plan(city, sources=["Oak Hill"], destination="Elm Park")
"""

from qwarden.errors import require_extra

require_extra("water", "geopandas", "pyogrio", "pyproj", "shapely")

# ruff: noqa: E402
from qwarden.water.backtesting import Backtest, backtest
from qwarden.water.city import City, read_city
from qwarden.water.columns import Columns
from qwarden.water.example import Example, write_example
from qwarden.water.marks import Mark, Operator, Verdict, read_marks
from qwarden.water.planning import Plan, plan
from qwarden.water.settings import Settings

__all__ = [
    "Backtest", "City", "Columns", "Example", "Mark", "Operator", "Plan", "Settings", "Verdict",
    "backtest", "plan", "read_city", "read_marks", "write_example",
]  # fmt: skip
