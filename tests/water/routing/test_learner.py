import numpy as np
import pytest

from qwarden.water.model.graph import directed
from qwarden.water.routing.learner import Tables, UpdateRule, predicted_q, train, update

PREDICTIVE = UpdateRule(1.0, 0.7, 0.9, True, 0.0)


def test_three_updates_worked_on_paper():
    tables = Tables.blank(1)
    for now, target in ((1, 10.0), (3, 6.0), (4, 8.0)):
        tables.clock[0] = now
        update(tables, 0, target, PREDICTIVE)
    assert (tables.q[0], tables.best[0], tables.updated[0]) == (8, 6, 4)
    assert tables.recovery[0] == pytest.approx(0.7 * -4 / 2 * 0.9)
    tables.clock[0] = 5
    assert predicted_q(tables, 0) == pytest.approx(8 - 1.26)
    tables.clock[0] = 50
    assert predicted_q(tables, 0) == 6


@pytest.mark.parametrize(("recovery", "probed"), [(0.0, False), (-1.0, True)])
def test_a_bad_link_is_probed_only_if_it_should_have_recovered(recovery, probed):
    tables = Tables(
        np.array([9.0, 5.0]), np.array([1.0, 5.0]), np.array([recovery, 0]), np.array([1, 1]), np.array([1])
    )
    train(directed(2, [(0, 1), (0, 1)]), tables, np.array([2.0, 5.0]), np.zeros(10, np.int64), 1, PREDICTIVE, 0)
    assert tables.q[0] == (2 if probed else 9)
