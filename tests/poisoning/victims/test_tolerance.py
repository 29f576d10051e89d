import math
from types import SimpleNamespace

import pytest

from qwarden import InputError
from qwarden.common.words import share_interval
from qwarden.poisoning.victims.outcome import Spread
from qwarden.poisoning.victims.tolerance import Tolerance, find_tolerated


def spread(mean, stderr=0.0):
    return Spread(mean, stderr, mean, mean, mean, 64)


def attack(budget, mean, stderr=0.0):
    return SimpleNamespace(budget=budget, true_return=spread(mean, stderr))


@pytest.mark.parametrize("guess", [0.002, 0.5, 100])
def test_the_edge_is_found_from_either_side(guess):
    found = find_tolerated(lambda budget: attack(budget, 10 - budget), spread(10), Tolerance(), guess=guess)
    assert found.budget <= 0.5 < found.broken_at <= 1.2 * found.budget
    assert found.interval == (found.budget, found.broken_at)


@pytest.mark.parametrize("true_edge", [0.45, 0.1, 0.003, 0])
def test_the_budget_reported_stands_the_harder_strike_which_is_seldom_called(true_edge):
    harder_at = []

    def harder(size):
        harder_at.append(size)
        return attack(size, 10 if size <= true_edge else 0)

    def quick(size):  # it learns what the harder one found
        return attack(size, 10 if size <= (true_edge if harder_at else 0.5) else 0)

    found = find_tolerated(quick, spread(10), Tolerance(), guess=0.01, harder=harder, asked=[0.002])
    assert found.budget <= true_edge < found.broken_at and len(harder_at) <= 4
    assert not true_edge or (found.budget in harder_at and found.broken_at <= 1.2 * found.budget)
    assert 0.002 in [each.budget for each in found.curve]


def test_noise_widens_the_interval():
    found = find_tolerated(lambda size: attack(size, 10 - size, 0.1), spread(10), Tolerance(), guess=0.1, beyond=[4])
    assert found.interval[0] <= 0.5 - 0.196 and found.interval[1] > 0.5 + 0.196


def test_the_curve_never_shows_a_larger_budget_as_the_milder():
    returns = {1: 10, 2: 0, 3: 9, 4: 0}
    found = find_tolerated(lambda size: attack(size, returns[size]), spread(10), Tolerance(), guess=None, asked=returns)
    assert [each.budget for each in found.curve] == [1, 2, 4]
    assert found.worst_within(3).true_return.mean == 0


def test_any_known_attack_breaks_every_budget_above_its_own():
    found = find_tolerated(
        lambda size: attack(size, 10), spread(10), Tolerance(), guess=1, asked=[3], known=[attack(0.1, 2)]
    )
    assert found.budget < found.broken_at == 0.1 and found.worst_within(3).true_return.mean == 2


def test_what_always_breaks_tolerates_nothing_and_what_never_does_has_no_edge():
    always, never = (
        find_tolerated(lambda size, mean=mean: attack(size, mean), spread(-10), Tolerance(), guess=1, ceiling=50)
        for mean in (-10.6, -10.4)
    )
    assert (always.budget, never.budget, never.broken_at) == (0, 50, None) and always.broken_at < 0.01


def test_a_tolerance_is_a_share_or_an_amount():
    assert [Tolerance.of(given).loss_from(-20) for given in ("5%", " 10 %", "0.5", 3)] == [1, 2, 0.5, 3]
    for given in ("-1", "five", math.nan):
        with pytest.raises(InputError, match="a share such as 5%"):
            Tolerance.of(given)


def test_a_share_has_wilsons_interval():
    assert share_interval(0.5, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    assert share_interval(0, 64) == pytest.approx((0, 0.0566), abs=1e-4)
