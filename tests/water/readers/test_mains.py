import geopandas
import pandas as pd
import pytest
import shapely
from pipe_networks import SMALL

from qwarden import water, write_report
from qwarden.water.readers.journal import journal_beside

# Two streets of three 60 m mains each, end to end and 500 m apart. Only the first street breaks.
LINES = [
    shapely.LineString([(500_000 + 60 * n, y), (500_060 + 60 * n, y)]) for y in (5_540_000, 5_540_500) for n in range(3)
]
MAINS = pd.DataFrame({"main_id": list("ABCDEF"), "material": ["CI"] * 3 + ["PVC"] * 3, "diameter_mm": 150})
MAINS["laid"] = [1950] * 3 + [1999] * 3
BY_POINT = "date,x,y\n" + "".join(f"{2005 + n}-01-15,{500_030 + 60 * (n % 3)},5540004\n" for n in range(12))
BY_ID = "Breaks of mains\n\ndate,main_id\n" + "".join(f"{2005 + n}-01-15,{'ABC'[n % 3]}\n" for n in range(12))
UTM = "EPSG:32617"

OF_NETWORK = "id,material,laid\nab,CI,1950\nab2,PVC,2000\nbc,CI,1950\nad,PVC,2000\ndc,PVC,2000\nspur,CI,1950\n"
ON_NETWORK = "date,pipe,status\n" + "".join(f"{1990 + n}-01-15,{('ab', 'bc')[n % 2]},repaired\n" for n in range(31))


@pytest.mark.filterwarnings("ignore:Column names longer", "ignore:Normalized")
@pytest.mark.parametrize("name", ["mains.shp", "mains.gpkg", "mains.geojson", "mains.csv"])
def test_lines_in_any_format_give_the_same_job(write, tmp_path, name):
    layer, path = geopandas.GeoDataFrame(MAINS, geometry=LINES, crs=UTM), tmp_path / name
    options = {"mains_crs": UTM} if path.suffix == ".csv" else {}
    layer.to_wkt().to_csv(path, index=False) if options else layer.to_file(path)
    city = water.read_mains(write("log.csv", BY_POINT), path, crs=UTM, **options)
    assert city.layout.size == pytest.approx(60, rel=1e-3)
    assert city.layout.build.diameter == pytest.approx(150)
    plan = water.renew(city, km=1)
    assert [(sorted(job.pipes), job.breaks) for job in plan.jobs] == [(["A", "B", "C"], 12)]
    assert plan.grouped_by == "adjacency"


def test_a_layer_of_roads_names_the_jobs_and_draws_them(write, tmp_path):
    mains = write("mains.csv", MAINS.assign(length_m=60, road_segment_id=[7, 7, 8, 9, 9, 9]).to_csv(index=False))
    roads = {"road_segme": [7, 8, 9], "street_nam": ["Rue Émile", "Mill Lane", "High Street"]}
    geopandas.GeoDataFrame(roads, geometry=LINES[:3], crs=UTM).to_file(tmp_path / "roads.shp")
    plan = water.renew(water.read_mains(write("log.csv", BY_ID), mains, roads=tmp_path / "roads.shp"), km=1)
    assert {job.street: job.pipes for job in plan.jobs} == {"Rue Émile": ("A", "B"), "Mill Lane": ("C",)}
    write_report(plan, tmp_path / "out")
    assert geopandas.read_file(tmp_path / "out" / "jobs.geojson").total_bounds == pytest.approx([-81, 50] * 2, abs=0.1)


def test_a_table_takes_its_sizes_and_its_routes_from_a_network(write):
    network = write("small.inp", SMALL, "cp1252")
    mains = write(
        "mains.csv", OF_NETWORK.replace("laid\n", "laid,length_m\n").replace("spur,CI,1950", "spur,CI,1950,80")
    )
    city = water.read_mains(write("log.csv", ON_NETWORK + "2020-02-01,spur,repaired\n"), mains, network=network)
    assert city.layout.size.tolist() == [100, 150, 100, 100, 400, 80]
    assert city.layout.build.diameter[:5].tolist() == [200] * 5
    renewal, alone, routed = water.renew(city, km=1), water.plan(city), water.plan(city, destination="C")
    assert renewal.consequence == "network"
    assert {row.zone: row.next_year.expected for row in alone.forecast} == pytest.approx(
        {f"link:{pipe.id}": pipe.outlook["1_year"].expected for pipe in renewal.pipes}
    )
    assert routed.route_links == water.audit(city, destination="C").route_links == ("link:pump", "link:ad", "link:dc")
    assert routed.records.dropped == {"on a main that is not in the network": 1}
    assert any("look sound to the route: link:bd, link:cé" in warning for warning in routed.warnings)


def test_a_plan_on_mains_obeys_the_console(write):
    log, network = write("log.csv", ON_NETWORK), write("small.inp", SMALL, "cp1252")
    journal = water.Journal(journal_beside(log))
    desk = water.Desk(water.read_city(log, network=network), journal, hydraulics=False)
    desk.post(water.Post(kind=water.Kind.DANGEROUS, place="D", who="Ann", reason="Low chlorine"))
    desk.post(water.Post(kind=water.Kind.LEAK, place="link:ab2", who="Ann"))
    desk.close()
    city = water.read_mains(log, write("mains.csv", OF_NETWORK), network=network)
    routed, alone = water.plan(city, destination="C", hydraulics=False), water.plan(city)
    assert routed.dangerous == alone.dangerous == ("D",) and "D" not in routed.route
    assert [row.zone for row in alone.forecast if row.open_leaks] == ["link:ab2"]
    assert not any("NOT obeyed" in warning for warning in (*routed.warnings, *alone.warnings))


def test_a_leak_on_a_main_laid_this_year_stays_in_the_plan(write):
    log = write("log.csv", "date,pipe,status\n2015-01-01,A,repaired\n2020-05-01,B,open\n")
    plan = water.plan(
        water.read_mains(log, write("mains.csv", "id,length_m,laid\nA,90,1950\nB,90,2020\n")), destination="B"
    )
    assert plan.route is None and "link:B" in plan.warnings[1]


def test_a_network_in_us_units_gives_its_diameters_in_millimetres(small):
    assert small(inp=SMALL.replace("LPS", "GPM").replace(" 200 100", " 8 100")).layout.build.diameter[0] == 203.2


def test_a_year_may_be_written_as_a_number_with_thousands(write):
    mains = write("mains.csv", "id;length_m;laid\nA;90;1,950\nB;90;1.960\nC;90;1 970\nD;90;1.2.1980\n")
    assert water.read_mains(write("log.csv", BY_ID), mains).layout.build.laid.tolist() == [1950, 1960, 1970, 1980]
