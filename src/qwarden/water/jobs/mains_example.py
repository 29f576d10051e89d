"""Generated mains for the generated town: a grid of streets that passes near every break of its log."""

import json
from io import StringIO

import numpy as np
import pandas as pd
import shapely

_STREET_GAP = 0.0008  # degrees, or 88 m: no point is more than 44 m from a street
_BLOCK = 0.004  # degrees
_OLD_QUARTER = 0.006  # degrees


def generated_mains(random: np.random.Generator, town: shapely.Geometry, log: str) -> str:
    """GeoJSON. Mains are older where the log's breaks are denser, as they would be in a real town."""
    west, south, east, north = town.bounds
    rows = np.arange(south, north + _STREET_GAP, _STREET_GAP)
    street, block = (each.ravel() for each in np.indices((len(rows), int((east - west) / _BLOCK) + 1)))
    starts = np.column_stack([west + _BLOCK * block, rows[street]])
    lines = shapely.linestrings(np.stack([starts, starts + np.array([_BLOCK, 0])], axis=1).round(6))
    inside = shapely.dwithin(town, lines, _STREET_GAP / 2)
    lines, street = lines[inside], street[inside]

    breaks = shapely.points(pd.read_csv(StringIO(log))[["lon", "lat"]].to_numpy())
    nearby = np.bincount(shapely.STRtree(breaks).query(lines, "dwithin", _OLD_QUARTER)[0], minlength=len(lines))
    laid = (2005 - 80 * nearby / nearby.max() + random.normal(0, 8, len(lines))).clip(1900, 2015).astype(int)
    table = pd.DataFrame(
        {
            "main_id": [f"GENERATED-M{number + 1}" for number in range(len(lines))],
            "street": [f"Street {number + 1}" for number in street],
            "material": np.select([laid < 1965, laid < 1985], ["cast iron", "ductile iron"], "PVC"),
            "diameter_mm": np.where(street % 10, random.choice([100, 150, 200], len(lines)), 300),
            "year_laid": laid,
            "customers": random.poisson(np.where(street % 10, 30, 200)),
        }
    )
    features = [
        {"type": "Feature", "properties": properties, "geometry": line.__geo_interface__}
        for properties, line in zip(table.to_dict("records"), lines, strict=True)
    ]
    return json.dumps({"type": "FeatureCollection", "name": "Generated mains", "features": features})
