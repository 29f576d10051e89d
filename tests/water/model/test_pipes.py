import numpy as np

from qwarden.water.hydraulics.closures import hydraulics_of
from qwarden.water.model.graph import undirected
from qwarden.water.model.names import PlaceNames
from qwarden.water.model.pipes import Pipes


def test_pipes_need_no_model_and_no_joints():
    names, lengths = PlaceNames(["link:a", "link:b"]), np.array([10.0, 30.0])
    mains = Pipes(names=names, graph=undirected(2, []), size=lengths, projection=None, snap_metres=50)
    assert (mains.has_lengths, mains.has_links, mains.is_schematic, hydraulics_of(mains)) == (True, False, False, None)
    assert (mains.find_site("b"), mains.weight.tolist(), mains.place_kinds()) == (1, [0.5, 1.5], ["pipe", "pipe"])
