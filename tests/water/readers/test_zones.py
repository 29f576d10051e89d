import pytest

from qwarden import water
from qwarden.errors import InputError
from qwarden.water.readers.zones import read_zones


def borders(zones):
    return {zones.names[a] + zones.names[b] for a, b in zip(zones.graph.tail, zones.graph.head, strict=True) if a < b}


def places(city):
    return "".join(city.zones.names.at(city.breaks.place))


def test_a_corner_is_no_border(grid):
    assert borders(read_zones(grid())) == {"AB", "BC", "DE", "EF", "AD", "BE", "CF"}


def test_links_replace_borders_and_need_no_map(grid, write):
    links = write("links.csv", "From;To\nA;F\nf;B\n")
    assert borders(read_zones(grid(), links)) == borders(read_zones(None, links)) == {"AF", "BF"}
    with pytest.raises(InputError, match=r"'G' \(row 2 of links.csv\)"):
        read_zones(grid(), write("links.csv", "from,to\nA,G\n"))


def test_zones_that_share_a_name_are_kept_apart(grid, write):
    zones = grid(["Park", "Mill", "Park"])
    city = water.read_city(write("log.csv", "date,lon,lat\n2020-01-01,10.025,50.005\n"), zones)
    assert places(city) == "Park (2)"
    assert "share a name" in city.warnings[0]
    with pytest.raises(InputError, match="fits 2 names"):
        water.read_city(write("log.csv", "date,zone\n2020-01-01,Park\n"), zones)


def test_a_zone_whose_type_is_misspelt_is_not_skipped(grid, write):
    zones = write("misspelt.geojson", grid().read_text().replace('"Feature",', '"Featur",', 1))
    with pytest.raises(InputError, match="feature 1 lacks"):
        water.read_city(write("log.csv", "date,zone\n2020-01-01,B\n"), zones)
