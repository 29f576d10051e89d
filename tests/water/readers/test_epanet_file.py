import numpy as np
import pytest
from pipe_networks import SMALL
from pyproj import Transformer

from qwarden import water
from qwarden.errors import InputError
from qwarden.report.water.plan import write_plan
from qwarden.water.hydraulics.closures import hydraulics_of
from qwarden.water.operator.chart import chart

wntr = pytest.importorskip("wntr", reason="needs the water extra")


def checked(network, *links):
    return hydraulics_of(network).check(np.isin(network.names[: len(network.ends)], [f"link:{link}" for link in links]))


def test_records_name_a_pipe_or_are_snapped(small):
    city = small(
        "date,pipe id,x,y\n2020-01-01,BC,,\n2020-01-02,,500250,5540030\n2020-01-03,,500250,5540060\n2020-01-04,zz,,\n"
    )
    assert city.layout.names.at(city.breaks.place) == ("link:bc", "link:cé")
    assert city.records.dropped_rows == {"not near a pipe": (4,), "unknown pipe": (5,)}

    lon, lat = Transformer.from_crs(32632, 4326, always_xy=True).transform(500150, 5540010)
    in_degrees = f"date,lon,lat\n2020-01-01,{lon},{lat}\n"
    assert small(in_degrees, crs="EPSG:32632").breaks.place.tolist() == [2]
    with pytest.raises(InputError, match="`network_options.crs`"):
        small(in_degrees)


@pytest.mark.parametrize(
    ("inp", "pictures"), [(SMALL.partition("[COORD")[0], 3), (SMALL.replace("É 500300 5540000", ""), 5)]
)
def test_missing_coordinates_cost_only_the_map(small, tmp_path, inp, pictures):
    city = small(inp=inp)
    page = write_plan(water.plan(city, destination="É", dangerous=["link:ab"]), tmp_path / "out")
    assert page.read_text("utf-8").count("<img") == pictures
    assert chart(city).middles[-2] is None


def test_options_that_only_wntr_refuses_do_no_harm(small):
    side = "[LEAKAGE]\n;Pipe Area\n\n[TIMES]\nStatistic Average\n[OPTIONS]\nQuality Chemical TIME\nBACKFLOW ALLOWED YES"
    assert checked(small(inp=SMALL.replace("[OPTIONS]", side)).layout, "cé").demand_lost == pytest.approx(
        0.25, abs=1e-3
    )


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"inp": SMALL.replace("bc B C", "bc B X")}, "line 14"),
        ({"inp": SMALL.replace("B 0 1", "B 0 1,5")}, "line 5"),
        ({"inp": SMALL.replace("ab2 A", "ab A")}, "'?ab"),
        ({"inp": "date,pipe\n"}, "cannot be read as an EPANET file"),
        ({"valves": "link,node\nab,C\n"}, "has no end at C"),
        ({"valves": "link\nab\n"}, "'link' and 'node'"),
    ],
)
def test_a_faulty_file_names_its_fault(small, fault, cause):
    with pytest.raises(InputError, match=cause):
        small(**fault)
