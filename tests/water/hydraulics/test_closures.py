import numpy as np
import pytest
from pipe_networks import SMALL, public

from qwarden import water
from qwarden.water.hydraulics import epanet
from qwarden.water.hydraulics.closures import hydraulics_of
from qwarden.water.readers.epanet_file import read_network

wntr = pytest.importorskip("wntr", reason="needs the water extra")


def checked(network, *links):
    return hydraulics_of(network).check(np.isin(network.names[: len(network.ends)], [f"link:{link}" for link in links]))


def run_directly(file, closed, folder):
    model = wntr.network.WaterNetworkModel(str(file))
    model.options.time.duration = 24 * 3600
    model.options.hydraulic.demand_model, model.options.hydraulic.required_pressure = "PDD", 14.0
    model.options.hydraulic.trials = 500
    for name in closed:
        model.get_link(name).initial_status = wntr.network.LinkStatus.Closed
    for name, control in list(model.controls()):
        if any(action.target()[0].name in closed for action in control.actions()):
            model.remove_control(name)
    results = wntr.sim.EpanetSimulator(model).run_sim(str(folder / "direct"), convergence_error=True)
    assert not results.link["flowrate"][closed].to_numpy().any()
    demand, pressure = (results.node[key][model.junction_name_list] for key in ("demand", "pressure"))
    return demand, pressure, results.node["pressure"][model.tank_name_list].iloc[-1]


@pytest.mark.parametrize(
    ("name", "pipe"), [("Net3", "189"), ("Net3", "330"), ("Net3", "60"), ("ky4", "P-536"), ("L-TOWN", "p227")]
)
def test_hydraulics_agree_with_a_direct_run(name, pipe, tmp_path):
    (wanted, usual, usual_levels), (met, pressure, levels) = (
        run_directly(public(name), closed, tmp_path) for closed in ([], [pipe])
    )
    check = checked(read_network(public(name)), pipe)
    low = pressure.min()[(pressure.min() < 14) & (usual.min() >= 14)]
    assert check.demand_lost == pytest.approx((1 - met.sum(axis=1) / wanted.sum(axis=1)).max(), abs=1e-5)
    assert check.low_pressure == pytest.approx(low.to_dict(), abs=1e-3)
    drops = (usual_levels - levels)[usual_levels - levels > 1]
    assert check.tanks_drawn_down == pytest.approx(drops.to_dict(), abs=1e-3)
    if pipe == "189":
        assert check.outcome == "loss" and check.day_lost == pytest.approx(0.036, abs=0.002)


def test_closures_worked_on_paper(small, tmp_path, monkeypatch):
    network = small().layout
    (folder := tmp_path / "empty").mkdir()
    monkeypatch.chdir(folder)
    assert checked(network, "cé").demand_lost == pytest.approx(1 / 4, abs=1e-3)
    assert checked(network, "cé").day_lost_m3 == pytest.approx(86.4, rel=1e-2)
    assert checked(network, "pump").demand_lost == pytest.approx(1, abs=1e-3)
    assert checked(network, "ab").outcome == "no loss"
    # A check valve takes no status, and the rule would open bd again.
    assert list(checked(network, "ad", "dc", "bd").low_pressure) == ["D"]
    assert not list(folder.iterdir())


def test_a_run_that_does_not_converge_is_unknown(small, monkeypatch):
    monkeypatch.setattr(epanet, "_TRIALS", 1)
    city = small(inp=SMALL.replace("UNITS LPS", "UNITS LPS\nTRIALS 1\nUNBALANCED CONTINUE"))
    check = water.plan(city, destination="C", dangerous=["link:ab"]).isolate[0].hydraulics
    assert (check.outcome, check.demand_lost, check.low_pressure) == ("unknown", None, None)
    assert "did not converge" in check.why_unknown
