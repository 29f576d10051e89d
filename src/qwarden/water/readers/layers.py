"""One layer of a GeoJSON file, a GeoPackage or a shapefile, zipped or not."""

import codecs
import json
import warnings
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pyogrio
from geopandas import GeoDataFrame
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import CRS
from pyproj.exceptions import CRSError

from qwarden.common.tables import TableSource, as_text, check_file, source_name
from qwarden.common.tables.text import ARCHIVE_ERRORS
from qwarden.errors import InputError, suggest
from qwarden.water.model.names import some

MAP_SUFFIXES = (".geojson", ".json", ".gpkg", ".shp", ".zip")
_ZIPPED_MAPS = (".shp", ".gpkg", ".geojson")


@dataclass(frozen=True)
class MapLayer:
    fields: pd.DataFrame  # text cells, indexed by feature from 1
    shapes: np.ndarray  # (features,) None where a feature has no geometry
    crs: CRS | None


class _Choice(NamedTuple):
    source: str  # as GDAL names it
    layer: str
    shape: str
    lacks_encoding: bool  # a shapefile with no .cpg file


def is_map(source: TableSource) -> bool:
    """Whether it holds shapes, and is not a plain table."""
    if isinstance(source, pd.DataFrame):
        return isinstance(source, GeoDataFrame) and source.active_geometry_name is not None
    if (suffix := Path(source).suffix.lower()) == ".zip":
        return any(member.lower().endswith(_ZIPPED_MAPS) for member in _members(Path(source)))
    return suffix in MAP_SUFFIXES


def read_layer(
    source: TableSource, *, kind: str, name: str | None, option: str, encoding: str | None = None
) -> MapLayer:
    """The layer with this name, or else the only one whose geometry is of this `kind`."""
    notes: tuple[str, ...] = ()
    if isinstance(source, pd.DataFrame):
        frame = source
    else:
        frame, notes = _read_file(Path(source), kind, name, option, encoding)
    if frame.empty or not is_map(frame):
        raise InputError(f"{source_name(source)} holds no shapes.")
    fields = as_text(pd.DataFrame(frame.drop(columns=frame.geometry.name))).set_axis(np.arange(len(frame)) + 1)
    fields.attrs["notes"] = notes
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


def _read_file(
    path: Path, kind: str, name: str | None, option: str, encoding: str | None
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    check_file(path)
    if path.suffix.lower() not in MAP_SUFFIXES:
        raise InputError(f"{path.name} is not a map. Give GeoJSON, a GeoPackage or a shapefile, zipped or not.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # GDAL's remarks on what it has mended
            frame, notes = _decoded(path, _choose_layer(path, kind, name, option), encoding)
            _check_no_feature_skipped(path, len(frame))
    except (DataSourceError, DataLayerError, UnicodeDecodeError) as error:
        raise InputError(f"{path.name} cannot be read as a map: {str(error).split(';')[0]}") from None
    return frame, notes


def _decoded(path: Path, choice: _Choice, encoding: str | None) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """GDAL takes a shapefile that names no encoding for Latin-1, though most are now UTF-8."""

    def read(encoding: str | None) -> pd.DataFrame:
        options = {"datetime_as_string": True, "on_invalid": "fix"}
        return pyogrio.read_dataframe(choice.source, layer=choice.layer, encoding=encoding, **options)

    if not choice.lacks_encoding:
        return read(None), ()
    if encoding:
        try:
            codecs.lookup(encoding)
        except LookupError:
            raise InputError(f"`encoding` {encoding!r} is unknown. Try a name such as cp1251 or shift_jis.") from None
        return read(encoding), ()
    with suppress(UnicodeDecodeError):
        return read("utf-8"), ()
    if pyogrio.read_info(choice.source)["encoding"] == "UTF-8":  # its .dbf names a code page, which GDAL converts
        return read(None), ()
    note = f"{path.name} is not UTF-8, and was taken as Windows-1252. If its names look wrong, name its `encoding`."
    return read("cp1252"), (note,)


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


def _choose_layer(path: Path, kind: str, name: str | None, option: str) -> _Choice:
    layers = _layers(path)
    if not layers:
        raise InputError(f"{path.name} holds no shapefile or map layer.")
    if name is None:
        fitting = [label for label, choice in layers.items() if kind in choice.shape] or list(layers)
        if len(fitting) > 1:
            raise InputError(f"{path.name} has several layers: {', '.join(fitting)}. Choose one with {option}.")
        name = fitting[0]
    if name not in layers:
        raise InputError(f"{path.name} has no layer {name!r}. {suggest(name, layers)}")
    return layers[name]


def _layers(path: Path) -> dict[str, _Choice]:
    """By their names. Those that share one go by their places in the zip file."""
    if path.suffix.lower() == ".zip":
        beside, folder = _members(path), f"/vsizip/{path.resolve()}"
        files = [member for member in beside if member.lower().endswith(_ZIPPED_MAPS)]
    else:
        beside = [path.with_suffix(suffix).name for suffix in (".cpg", ".CPG") if path.with_suffix(suffix).exists()]
        files, folder = [path.name], str(path.absolute().parent)
    declared = {name.lower()[:-4] + ".shp" for name in beside if name.lower().endswith(".cpg")}
    undeclared = {file for file in files if file.lower().endswith(".shp") and file.lower() not in declared}
    found = [
        (file, _Choice(f"{folder}/{file}", layer, str(shape), file in undeclared))
        for file in files
        for layer, shape in pyogrio.list_layers(f"{folder}/{file}")
    ]
    uses = Counter(choice.layer for _, choice in found)

    def place(file: str, layer: str) -> str:
        return file[:-4] if file.lower().endswith(".shp") else f"{file}/{layer}"

    return {choice.layer if uses[choice.layer] == 1 else place(file, choice.layer): choice for file, choice in found}


def _members(path: Path) -> list[str]:
    check_file(path)
    try:
        with ZipFile(path) as archive:
            # macOS adds a hidden twin of each file.
            return [member for member in archive.namelist() if not PurePosixPath(member).name.startswith(".")]
    except ARCHIVE_ERRORS as error:
        raise InputError(f"{path.name} cannot be read as a zip file: {error}.") from None
