import pytest

from qwarden import water


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    return water.write_network_example(tmp_path_factory.mktemp("pipes"), "generated")


def test_each_result_shows_its_advice_in_a_notebook(example, town, town_city):
    network = water.read_network(example.network, example.valves)
    ends, short = {"sources": ["Fir Field"], "destination": "Maple Green"}, water.Settings(epochs=0, window=300)
    shown = [
        (water.isolate(network, ["Heights-main"]), "GENERATED-V120", "node"),
        (water.critical(network, valve_failures=False), "link:Trunk", "day_lost_m3"),
        (water.renew(water.read_mains(town.log, town.mains), km=2), "Within 2 km", "risk_avoided"),
        (water.plan(town_city, **ends, settings=short), "Route: Fir Field", "expected"),
        (water.plan(town_city), "expected", "expected"),
        (water.backtest(town_city, settings=short), "bits", "bits"),
        (water.audit(town_city, **ends, seconds=0.2), "no marks", "certain_below_reports"),
    ]
    for result, words, column in shown:
        assert len(repr(result)) < 230 and words in result._repr_html_() and column in result.to_frame()
        assert result.plot().axes[0].patches
