"""Which column of a file of mains is which. Scores of condition and counts of breaks are never taken: they leak."""

import re
from collections.abc import Sequence
from typing import TypedDict

import pandas as pd

from qwarden.water.model.names import words
from qwarden.water.readers.columns import named_column


class MainsOptions(TypedDict, total=False):
    """How to read the mains. A column that is not named is looked for, except for the consequence."""

    id_column: str | None
    length_column: str | None
    material_column: str | None
    diameter_column: str | None
    laid_column: str | None  # a year or a date
    segment_column: str | None  # the ID of the street segment
    street_column: str | None
    consequence_column: str | None
    length_unit: str | None  # m, km, ft or mi
    diameter_unit: str | None  # mm, cm, m or in
    mains_crs: str | None
    mains_layer: str | None


_KEY = r"(id|no|nr|num|number|ref|code|key|name|tag)"
_PIPE = r"(w|wat|water|model|epanet|gis)?(main|pipe|link|conduite|leitung|tuberia)s?"
_UNIT = r"(in)?(mm|cm|m|km|in|ft|mi|inch|inches|feet|foot|miles?|(milli|centi|kilo)?met(re|er)s?)?"
_ROAD = r"(road|street|rd|st)"
_OWN = rf"({_PIPE}|asset)?"

# For each role, patterns for a whole name without its case, spaces and punctuation, the likeliest first.
_USUAL = {
    "id": [
        rf"(related|broken)?{_PIPE}(asset|segment)?{_KEY}?",
        rf"(related|wat|water)?(asset|facility|feature|unit|comp|gis){_KEY}?|facilityi",
    ],
    "own id": [r"id|uid|identifier|globalid|name|label", r"(segment|seg)id", r"objectid\d*|fid|oid|gid|ogcfid"],
    "length": [
        rf"{_OWN}(length|len|lange|laenge|longueur|longitud){_UNIT}",
        rf"(shape|geom|gis|st|shapest|measured|actual|asbuilt|segment|total)(length|leng|len){_UNIT}",
        r"met(re|er)s|feet|km|miles",
    ],
    "material": [rf"{_OWN}(material|mat|matl|materiau|werkstoff)(type|code|name|desc\w*)?", r"pipetype"],
    "diameter": [rf"{_OWN}(nominal|nom)?(diameter|diametre|diametro|durchmesser|diam|dia|dn|size|width){_UNIT}"],
    "laid": [
        rf"{_OWN}(year|yr|date|dt)?(of)?(instal\w*?|inst|laid|lay|built|construct\w*?|const|inservice)"
        r"(on|year|yr|date|dat|da|dt|d)?",
        r"year|yr|vintage|baujahr|annee\w*|datepose",
    ],
    "segment": [rf"{_ROAD}(segment|seg|section|block){_KEY}?", rf"(cent(er|re)line|block|{_ROAD})id", r"segment(id)?"],
    "street": [rf"(on|full)?{_ROAD}(name)?|rue|strasse|calle"],
    "status": [rf"{_OWN}(lifecycle|life|operational|service)?(status|state)|lifecycle"],
    "line": [r"wkt|(the)?geom(etry)?(wkt)?|shape"],
    "kind": [r"\w*(type|kind|category|class|asset)\w*"],
}
_ROLES = ("id", "length", "material", "diameter", "laid", "segment", "street", "status", "line", "consequence")
_SHAPEFILE_NAME = 10  # characters
_CUT_WORDS = ("segment", "diameter", "material", "length", "installed", "name", "status", "feet")


def usual_columns(header: Sequence[str], *roles: str) -> list[str]:
    """The columns whose names suit any of the roles, the likeliest first."""
    keys = {name: _spellings(name) for name in header}
    patterns = [pattern for role in roles for pattern in _USUAL.get(role, ())]
    suited = (name for pattern in patterns for name in header for key in keys[name] if re.fullmatch(pattern, key))
    return list(dict.fromkeys(suited))


def _spellings(name: str) -> list[str]:
    """Without case, spaces and punctuation, and with its last word made whole if a shapefile may have cut it."""
    key = "".join(words(name))
    cuts = ((word, cut) for word in _CUT_WORDS for cut in range(2, len(word)) if len(name) == _SHAPEFILE_NAME)
    return [key, *(key + word[cut:] for word, cut in cuts if key.endswith(word[:cut]))]


def is_mains_header(row: Sequence[str], options: MainsOptions) -> bool:
    named = {"".join(words(str(name))) for key, name in options.items() if name and key.endswith("_column")}
    known = {*usual_columns(row, *_ROLES, "own id"), *(cell for cell in row if "".join(words(cell)) in named)}
    return len(known) > 1


def find_main_columns(table: pd.DataFrame, options: MainsOptions) -> dict[str, str]:
    """By role. The caller's choices come first."""
    found = {role: named_column(table, str(name)) for role in _ROLES if (name := options.get(f"{role}_column"))}
    for role in _ROLES:
        free = [name for name in table.columns if name not in found.values()]
        usual = id_columns(table[free]) if role == "id" else usual_columns(free, role)
        if role not in found and (name := next((name for name in usual if (table[name] != "").any()), None)):
            found[role] = name
    return found


def id_columns(table: pd.DataFrame) -> list[str]:
    """Those that are named as IDs, and that tell most rows apart."""
    return [name for name in usual_columns(table.columns, "id", "own id") if table[name].nunique() > len(table) / 2]
