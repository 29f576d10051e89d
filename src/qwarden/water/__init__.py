"""From a city's break log to a forecast, a safe route and isolation advice.

city = water.read_city("breaks.csv", "zones.geojson")
advice = water.plan(city, sources=["Oak Hill"], destination="Elm Park")
"""

import lazy_loader

from qwarden.errors import require_extra

require_extra("water", "geopandas", "pyogrio", "pyproj", "shapely")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
