"""One layer of a GeoJSON file, a GeoPackage or a shapefile, zipped or not."""

import json
import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import CRS
from pyproj.exceptions import CRSError

from qwarden.common.tables import as_text, check_file
from qwarden.errors import InputError, suggest
from qwarden.water.model.names import some

MAP_SUFFIXES = (".geojson", ".json", ".gpkg", ".shp", ".zip")


@dataclass(frozen=True)
class MapLayer:
    fields: pd.DataFrame  # text cells, indexed by feature from 1
    shapes: np.ndarray  # (features,) None where a feature has no geometry
    crs: CRS | None


def read_layer(path: Path, *, kind: str, name: str | None, option: str) -> MapLayer:
    """The layer with this name, or else the only one whose geometry is of this `kind`."""
    check_file(path)
    if path.suffix.lower() not in MAP_SUFFIXES:
        raise InputError(f"{path.name} is not a map. Give GeoJSON, a GeoPackage or a shapefile, zipped or not.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # GDAL's remarks on what it has mended
            source, layer = _choose_layer(path, kind, name, option)
            frame = pyogrio.read_dataframe(source, layer=layer, datetime_as_string=True, on_invalid="fix")
            _check_no_feature_skipped(path, len(frame))
    except (DataSourceError, DataLayerError, BadZipFile, UnicodeDecodeError) as error:
        raise InputError(f"{path.name} cannot be read as a map: {str(error).split(';')[0]}") from None
    if frame.empty or not hasattr(frame, "crs"):
        raise InputError(f"{path.name} holds no shapes.")
    fields = as_text(pd.DataFrame(frame.drop(columns=frame.geometry.name))).set_axis(np.arange(len(frame)) + 1)
    declared = frame.crs is not None and (frame.crs.is_geographic or frame.crs.is_projected)
    return MapLayer(fields, frame.geometry.to_numpy(), frame.crs if declared else None)


def parse_crs(text: str) -> CRS:
    try:
        crs = CRS.from_user_input(text)
    except CRSError:
        raise InputError(f"{text!r} is not a known coordinate system. Give a code such as EPSG:26917.") from None
    if not (crs.is_geographic or crs.is_projected):
        raise InputError(f"{text} ({crs.name}) is not a coordinate system for maps.")
    return crs


def _check_no_feature_skipped(path: Path, read: int) -> None:
    """GDAL passes in silence over a GeoJSON feature whose "type" is misspelt."""
    if path.suffix.lower() not in (".geojson", ".json"):
        return
    with suppress(json.JSONDecodeError):  # GDAL has read it, and forgives more
        features = json.loads(path.read_bytes().decode("utf-8-sig", "replace"), strict=False).get("features", ())
        if len(features) > read:
            odd = [
                n for n, each in enumerate(features, 1) if not isinstance(each, dict) or each.get("type") != "Feature"
            ]
            raise InputError(f'In {path.name}, feature {some(odd)} lacks "type": "Feature", and would be left out.')


def _choose_layer(path: Path, kind: str, name: str | None, option: str) -> tuple[str, str]:
    sources = [str(path.resolve())]
    if path.suffix.lower() == ".zip":
        with ZipFile(path) as archive:
            members = [member for member in archive.namelist() if not member.startswith("__MACOSX")]
        sources = [f"/vsizip/{sources[0]}/{member}" for member in members if member.lower().endswith((".shp", ".gpkg"))]
    layers = {layer: (source, str(shape)) for source in sources for layer, shape in pyogrio.list_layers(source)}
    if not layers:
        raise InputError(f"{path.name} holds no shapefile or map layer.")
    if name is None:
        fitting = [layer for layer, (_, shape) in layers.items() if kind in shape] or list(layers)
        if len(fitting) > 1:
            raise InputError(f"{path.name} has several layers: {', '.join(fitting)}. Choose one with {option}.")
        name = fitting[0]
    if name not in layers:
        raise InputError(f"{path.name} has no layer {name!r}. {suggest(name, layers)}")
    return layers[name][0], name
