"""From a city's break log to a forecast, a safe route and isolation advice.

city = water.read_city("breaks.csv", "zones.geojson")
advice = water.plan(city, sources=["Oak Hill"], destination="Elm Park")
"""

from qwarden.errors import require_extra

require_extra("water", "geopandas", "pyogrio", "pyproj", "shapely")

# ruff: noqa: E402
from qwarden.water.auditing import Audit, audit
from qwarden.water.backtesting import Backtest, backtest
from qwarden.water.city import City, read_city
from qwarden.water.columns import Columns
from qwarden.water.desk import Desk, Situation, View
from qwarden.water.entries import with_entries
from qwarden.water.example import Example, write_example
from qwarden.water.journal import Journal, Kind, Post
from qwarden.water.marks import Mark, Operator, Verdict, read_marks
from qwarden.water.pipes.example import NetworkExample, write_network_example
from qwarden.water.pipes.reading import NetworkOptions
from qwarden.water.planning import Plan, plan
from qwarden.water.settings import Settings

__all__ = [
    "Audit", "Backtest", "City", "Columns", "Desk", "Example", "Journal", "Kind", "Mark", "NetworkExample",
    "NetworkOptions", "Operator", "Plan", "Post", "Settings", "Situation", "Verdict", "View",
    "audit", "backtest", "plan", "read_city", "read_marks", "with_entries", "write_example", "write_network_example",
]  # fmt: skip
