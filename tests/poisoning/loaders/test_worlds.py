import zipfile

import gymnasium
import numpy as np
import pytest
from random_worlds import random_world
from scipy import sparse

import qwarden
from qwarden import InputError
from qwarden.poisoning.mdp.target import find_target
from qwarden.poisoning.mdp.wishes import read_target

# pymdptoolbox's forest example, whose values at γ = 0.9 are in its documentation.
P = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0], [1, 0, 0], [1, 0, 0]]])
R = np.array([[0, 0], [0, 1], [4, 2.0]])
FOREST = [26.244, 29.484, 33.484]
R_BY_OUTCOME = np.repeat(R.T[:, :, None], 3, axis=2)

TABLE = """state,action,next_state,probability,reward,terminal
home,walk,park,0.75,-1,false
home,walk,home,0.25,-1,false
home,wait,home,1,-0.5,false
park,walk,shop,1,10,true
park,wait,home,1,0,false
"""
HOME_VALUE = (-1 + 0.9 * 0.75 * 10) / (1 - 0.9 * 0.25)


def load_text(tmp_path, text, **options):
    (tmp_path / "world.csv").write_text(text, encoding="utf-8")
    return qwarden.load_world(tmp_path / "world.csv", **options)


@pytest.mark.parametrize(
    ("transitions", "rewards", "options"),
    [
        (P, R, {}),
        (P.tolist(), R.tolist(), {}),
        (P.transpose(1, 0, 2), R, {}),
        (P, R_BY_OUTCOME, {}),
        (P, R_BY_OUTCOME.transpose(1, 0, 2), {}),
        ([sparse.csr_matrix(m) for m in P], [sparse.csr_array(m) for m in R_BY_OUTCOME], {}),
        (sparse.csr_array(P.transpose(1, 0, 2).reshape(6, 3)), R.ravel(), {}),
        (P.reshape(6, 3), R.T.ravel(), {"s_indices": [0, 1, 2] * 2, "a_indices": [0, 0, 0, 1, 1, 1]}),
        (P, np.array([0, 0, 4.0]), {}),
    ],
)
def test_every_array_layout_gives_the_forest(transitions, rewards, options):
    assert qwarden.solve(qwarden.from_arrays(transitions, rewards, **options)).value == pytest.approx(FOREST)


def test_quantecon_example_with_a_forbidden_action():
    transitions, rewards = [[[0.5, 0.5], [0, 1]], [[0, 1], [0, 0]]], [[5, 10], [-1, -np.inf]]
    with pytest.raises(InputError, match="Give the layout"):
        qwarden.from_arrays(transitions, rewards)
    mdp = qwarden.from_arrays(transitions, rewards, layout="SAS", gamma=0.95)
    assert mdp.allowed.tolist() == [[True, True], [True, False]]
    assert qwarden.solve(mdp).value == pytest.approx([-60 / 7, -20])  # Puterman, example 6.2.1


def test_an_absorbing_state_ends_the_episode():
    mdp = qwarden.from_arrays([[[0, 1, 0], [0, 0, 1], [0, 0, 1]]], [[0], [1], [0]])
    assert mdp.live.tolist() == [True, True, False] and mdp.start.tolist() == [0.5, 0.5, 0]


@pytest.mark.parametrize(
    ("transitions", "rewards", "message"),
    [
        (P * [[[1]], [[0.8]]], R, "state 0, action 1 sum to 0.8,"),
        (P * [[[1]], [[0]]], R, "state 0, action 1 sum to 0,"),
        (np.where(P == 1, np.nan, P), R, "probability of state 0, action 1 is NaN"),
        (P, np.where(R == 4, np.nan, R), "reward of state 2, action 0 is NaN"),
        (P, np.where(R == 4, np.inf, R), "is inf"),
        (P, R.T, "rewards have shape"),
        (P[:, :, :2], R, "Give|shape"),
        ([[1, 2], [3]], R, "regular array"),
    ],
)
def test_bad_arrays_name_the_cause(transitions, rewards, message):
    with pytest.raises(InputError, match=message):
        qwarden.from_arrays(transitions, rewards)


@pytest.mark.parametrize("index", [-1, 2, 2**32, 0.5, np.nan])
def test_no_bad_index_gets_in(index):
    with pytest.raises(InputError, match="next state"):
        qwarden.from_transitions([0], [0], [index], [1], [0], states=2, actions=1)


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        TABLE.replace(",", ";").replace(".", ","),
        "My world\n\n" + TABLE.replace("next_state", "Next State").replace("true", "TRUE").replace("\n", "\r\n\r\n"),
        "\n".join([TABLE.splitlines()[0], *reversed(TABLE.splitlines()[1:])]),
        "\n".join(line.rsplit(",", 1)[0] for line in TABLE.splitlines()) + "\nshop,wait,shop,1,0",
    ],
)
def test_a_table_saved_any_way_gives_the_same_world(tmp_path, text):
    mdp = load_text(tmp_path, text, start="home")
    assert mdp.states.given == ("home", "park", "shop")
    assert qwarden.solve(mdp).start_value == pytest.approx(HOME_VALUE)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.75", "0.7", "state home, action walk sum to 0.95"),
        ("-0.5", "NaN", "reward in row 4 is NaN"),
        ("walk,park", "walk,prak", "state prak, which has no actions"),
        ("10,true", "10,maybe", "row 5 is 'maybe'"),
        ("park,wait", "park,", "Row 6 has no action"),
        ("probability", "probabilty", "Is 'probabilty'"),
        ("home,wait", "Home,wait", "Are 'Home' and 'home' one state"),
        ("home,wait", "home.,wait", "Are 'home' and 'home.' one state"),
        ("terminal", "note", "State shop has no rows"),
        ("reward", "pay", "lacks the columns"),
    ],
)
def test_bad_tables_name_the_cause(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        load_text(tmp_path, TABLE.replace(old, new))


def test_a_log_is_estimated_from_counts(tmp_path):
    steps = ["1,a,go,b,0,0", "1,b,go,end,1,1", "2,a,go,a,0,0", "2,a,go,b,0,0", "2,b,go,end,3,1", "3,a,stay,far,0,0"]
    mdp = load_text(tmp_path, "\n".join(["episode,state,action,next_state,reward,terminal", *steps]))
    assert mdp.start.tolist() == [1, 0, 0, 0]
    assert qwarden.solve(mdp).start_value == pytest.approx(0.9 * 2 / 3 * 2 / (1 - 0.9 / 3))
    coverage = qwarden.certify(mdp).setting.coverage
    assert (coverage.transitions, coverage.pairs_logged, coverage.pairs, coverage.fewest) == (6, 3, 4, 1)
    assert "about the estimate" in coverage.describe()


@pytest.mark.parametrize("name", ["world.npz", "world.csv"])
def test_a_saved_world_comes_back_whole(tmp_path, name):
    mdp = random_world(1, states=12)
    qwarden.save_world(mdp, tmp_path / name)
    again = qwarden.load_world(tmp_path / name)
    assert (again.gamma, again.horizon, again.start.tolist()) == (mdp.gamma, mdp.horizon, mdp.start.tolist())
    assert qwarden.solve(again).q == pytest.approx(qwarden.solve(mdp).q)


def test_a_name_is_never_saved_as_a_formula(tmp_path):
    qwarden.save_world(load_text(tmp_path, TABLE.replace("park", "=1+1")), tmp_path / "out.csv")
    assert ",=" not in (text := (tmp_path / "out.csv").read_text()) and "\n=" not in text
    assert "=1+1" in qwarden.load_world(tmp_path / "out.csv").states.given


def test_npz_of_plain_arrays(tmp_path):
    np.savez(tmp_path / "forest.npz", P=P, R=R)
    assert qwarden.solve(qwarden.load_world(tmp_path / "forest.npz")).value == pytest.approx(FOREST)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"P": np.array([{}], dtype=object), "R": R}, "plain arrays"),
        ({"qwarden_world": 2}, "newer qwarden"),
        ({"x": P}, "needs the arrays P and R"),
        ({"state": [0], "action": [0], "next_state": [10**12], "probability": [1], "reward": [0]}, "the limit is"),
        (
            {"state": [0], "action": [0], "next_state": [5], "probability": [1], "reward": [0], "states": 2},
            "from 0 to 1",
        ),
    ],
)
def test_bad_npz_files_name_the_cause(tmp_path, arrays, message):
    np.savez(tmp_path / "bad.npz", **arrays)
    with pytest.raises(InputError, match=message):
        qwarden.load_world(tmp_path / "bad.npz")


def test_a_file_that_is_no_npz(tmp_path):
    (tmp_path / "text.npz").write_text("hello")
    zipfile.ZipFile(tmp_path / "empty.npz", "w").close()
    for name in ("text.npz", "empty.npz"):
        with pytest.raises(InputError, match=name):
            qwarden.load_world(tmp_path / name)


def test_gymnasium_brings_its_time_limit_and_names():
    lake, cliff = qwarden.load_world("FrozenLake-v1"), qwarden.load_world("CliffWalking-v1")
    assert (lake.horizon, cliff.horizon) == (100, None)
    assert (lake.deterministic, cliff.deterministic) == (False, True)
    assert cliff.actions.index("Left") == cliff.actions.index(3) == 3
    assert qwarden.load_world("FrozenLake-v1", env_args={"is_slippery": False}).deterministic


def test_repeated_next_states_keep_their_own_rewards():
    mdp = qwarden.load_world("CliffWalkingSlippery-v1")
    assert mdp.mean_reward[36, 2] == pytest.approx((-100 - 1 - 1) / 3)


class Sticky(gymnasium.ActionWrapper):
    def action(self, action):
        return 0


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gymnasium.make("Taxi-v4", fickle_passenger=True), "fickle_passenger=True"),
        (
            lambda: gymnasium.wrappers.TransformReward(gymnasium.make("FrozenLake8x8-v1"), lambda r: 2 * r),
            "TransformReward",
        ),
        (lambda: Sticky(gymnasium.make("CliffWalking-v1")), "Sticky"),
        (lambda: "CartPole-v1", "continuous"),
        (lambda: "Taxi-v3", "Taxi-v4"),
    ],
)
def test_environments_that_cannot_be_trusted_are_refused_by_name(make, message):
    with pytest.raises(InputError, match=message):
        qwarden.load_world(make())


@pytest.mark.parametrize(
    ("wishes", "message"),
    [
        ({47: 0}, "47 is terminal"),
        ({40: 0}, "40 is unreachable"),
        ({48: 0}, "from 0 to 47"),
        ({36: "lefr"}, "Did you mean 'left'"),
        ({36: [0, 1, 2, 3]}, "asks for nothing"),
    ],
)
def test_bad_targets_name_the_cause(wishes, message):
    with pytest.raises(InputError, match=message):
        find_target(qwarden.load_world("CliffWalking-v1"), wishes)


def test_a_target_file_may_want_several_actions(tmp_path):
    (tmp_path / "policy.csv").write_text("State;Action\n36;left\n36;down\n24;0\n")
    mdp = qwarden.load_world("CliffWalking-v1")
    assert find_target(mdp, read_target(tmp_path / "policy.csv")).named(mdp) == {"24": ["up"], "36": ["down", "left"]}


@pytest.mark.parametrize(("name", "place"), [("grid:10", 0), ("grid:10:2", 3)])
def test_each_grid_target_is_a_path_with_the_farthest_state_where_the_paper_has_it(name, place):
    mdp = qwarden.load_world(name)
    path = [max(mdp.default_target) if place else 0]
    while (after := mdp.next_state[mdp.first[path[-1] * 4 + mdp.default_target[path[-1]][0]]]) in mdp.default_target:
        path.append(after)
    assert sorted(path) == sorted(mdp.default_target)
    assert np.argmax([qwarden.epsilon_distance(mdp, int(state), 0.1)[55] for state in path]) == place
