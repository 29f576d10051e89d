import numpy as np
import pandas as pd
import pytest
from pipe_networks import SMALL, TRIANGLE, public
from pyproj import Transformer

from qwarden import water
from qwarden.errors import InputError
from qwarden.report.water.plan import write_plan
from qwarden.water.hydraulics.closures import hydraulics_of
from qwarden.water.operator.chart import chart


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
    with pytest.raises(InputError, match=r"`network_options\.crs`"):
        small(in_degrees)


@pytest.mark.parametrize(
    ("inp", "pictures"), [(SMALL.partition("[COORD")[0], 3), (SMALL.replace("É 500300 5540000", ""), 5)]
)
def test_missing_coordinates_cost_only_the_map(small, tmp_path, inp, pictures):
    city = small(inp=inp)
    page = write_plan(water.plan(city, destination="É", dangerous=["link:ab"]), tmp_path / "out")
    assert page.read_text("utf-8").count("<img") == pictures
    assert chart(city).middles[-2] is None


def test_the_options_of_epanet_2_3_are_read(small):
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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_names_survive_each_encoding(write, encoding):
    assert "É" in water.read_network(str(write("small.inp", SMALL, encoding))).names


def test_names_in_another_encoding_and_comments_in_any(write):
    russian = write("ru.inp", SMALL.replace("É", "Ж").replace("é", "ж"), "cp1251")
    valves = write("ru.csv", "valve,link,node\nЗадвижка,cж,Ж\n", "cp1251")
    assert list(water.read_network(russian, valves, encoding="cp1251").valves.names) == ["Задвижка"]
    japanese = write("jp.inp", f"; 配水管、水道\n{TRIANGLE}\0\0", "shift_jis")
    assert water.read_network(japanese).sites == 4


def test_valves_may_be_a_data_frame_whose_other_columns_are_named(write):
    valves = pd.DataFrame({"link": ["P2"], "node": ["A"], "Address": ["1 High St"], "state": ["seized"]})
    network = water.read_network(write("net.inp", TRIANGLE), valves)
    assert network.valves.each[0].location == "1 High St"
    assert len(network.warnings) == 1 and "ignored: 'state'" in network.warnings[0]


def test_tcv_links_are_the_valves_of_a_model_that_has_many(write):
    town = water.read_network(public("Micropolis"))
    assert len(town.valves.each) == 196 and "taken as its isolation valves" in town.warnings[0]
    assert water.read_network(public("Micropolis"), options=water.NetworkOptions(tcv_valves=False)).valves is None
    throttled = write("net.inp", f"{TRIANGLE}[JUNCTIONS]\nD 0 1\n[VALVES]\nT C D 100 TCV 5\n")
    assert water.read_network(throttled).valves is None
    assert list(water.read_network(throttled, options=water.NetworkOptions(tcv_valves=True)).valves.names) == ["T"]


def test_segments_equal_a_plain_trace():
    for seed in range(20):
        random, network = np.random.default_rng(seed), water.read_network(public("Net3"))
        links, sides = np.nonzero(random.random(network.ends.shape) < random.uniform(0.05, 0.9))
        valved = set(zip(links.tolist(), network.ends[links, sides].tolist(), strict=True))
        table = pd.DataFrame([network.names.at(valve) for valve in valved], columns=["link", "node"])
        valves = water.read_network(public("Net3"), table).valves
        stuck = random.choice(len(valved), 3, replace=False).tolist()
        working = {valve for at, valve in enumerate(valved) if at not in stuck}
        joints = [
            {link, node}
            for link, ends in enumerate(network.ends.tolist())
            for node in ends
            if (link, node) not in working
        ]
        for start in random.choice(len(network.names), 5).tolist():
            traced = {start}
            while further := set().union(*(joint for joint in joints if joint & traced)) - traced:
                traced |= further
            shut = valves.without(stuck).segments_of(network.mask([start]))
            assert set(np.flatnonzero(shut)) == traced
            assert len(valves.around(shut)) == sum(len(traced & set(valve)) == 1 for valve in working)
