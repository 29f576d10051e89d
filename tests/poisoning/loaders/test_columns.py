"""A table means what it says, or is refused by name."""

import io
import zipfile

import gymnasium
import numpy as np
import pandas as pd
import pytest

import qwarden
from qwarden import InputError
from qwarden.poisoning.loaders.load import load_log
from qwarden.poisoning.mdp.target import find_target
from qwarden.poisoning.mdp.wishes import read_target

CUT_SHORT = "1,0,0,0,1,0,0\n1,0,0,0,1,{},1\n2,0,1,1,5,1,0\n"
ENDS = "state,action,next_state,reward,{}\n0,0,1,0,0\n1,0,0,1,1\n0,1,0,0,0\n"
CHANCES = """state,action,next_state,{},reward,terminal
home,walk,park,0.99,-1,false
home,walk,ditch,0.01,-50,true
home,wait,home,1,-0.5,false
park,walk,shop,1,10,true
park,wait,home,1,0,false
"""


def frame(text):
    return pd.read_csv(io.StringIO(text))


@pytest.mark.parametrize(
    ("text", "start", "value"),
    [
        ("episode,state,action,next_state,reward,done,truncated\n" + CUT_SHORT.format(1), None, 10),
        ("episode,obs,action,next_obs,reward,dones,TimeLimit.truncated\n" + CUT_SHORT.format(1), None, 10),
        ("episode,s,a,s',r,terminals,timeouts\n" + CUT_SHORT.format(0), None, 10),
        (
            "episode,observations,actions,next_observations,rewards,terminations,truncations\n" + CUT_SHORT.format(0),
            None,
            10,
        ),
        ("episode,state,action,next_state,reward,terminated,truncated\n" + CUT_SHORT.format(1), None, 5),
        (ENDS.format("dones"), 0, 0.9),
        (CHANCES.format("Pr"), "home", 7.42),
    ],
)
def test_a_file_a_zip_and_a_frame_give_the_right_return(tmp_path, text, start, value):
    (tmp_path / "world.csv").write_text(text)
    with zipfile.ZipFile(tmp_path / "world.zip", "w") as archive:
        archive.writestr("world.csv", text)
    for source in (tmp_path / "world.csv", str(tmp_path / "world.zip"), frame(text)):
        assert qwarden.solve(qwarden.load_world(source, start=start)).start_value == pytest.approx(value)


@pytest.mark.parametrize(
    ("text", "heading"),
    [
        *((CHANCES, heading) for heading in ("weight", "count", "trans_prob", "Wahrscheinlichkeit", "w")),
        *((ENDS, heading) for heading in ("is_last", "episodeEnd", "game_over", "not_done", "mask", "discount")),
        ("state,action,next_state,reward,done,{}\n0,0,0,1,1,1\n", "hit_time_limit"),
        ("state,action,{},reward\n0,0,1,1\n", "following_state"),
        ("state,action,reward,{}\n0,0,1,0\n0,0,1,1\n", "done"),
    ],
)
def test_a_column_that_may_change_the_meaning_is_refused_by_name(text, heading):
    with pytest.raises(InputError, match=heading):
        qwarden.load_world(frame(text.format(heading)))


def test_other_columns_are_named_before_any_figure():
    steps = frame(ENDS.format("done")).assign(gender="f", spend=3, action_prob=0.3, empty=None)
    mdp = qwarden.load_world(steps)
    assert mdp.notes == ("These columns of the DataFrame were ignored: gender, spend, action_prob.",)


def test_names_keep_their_letters(tmp_path):
    text = "state,action,next_state,reward\nhome,walk,Łódź,1\nŁódź,walk,home,0\n"
    for written, named in (("utf-8", None), ("cp1250", "cp1250")):
        (path := tmp_path / "world.csv").write_text(text, encoding=written)
        mdp = qwarden.load_world(path, encoding=named)
        assert (mdp.states.given, mdp.files) == (("home", "Łódź"), (path,))


def test_a_bandit_log_may_name_its_own_columns():
    steps = pd.DataFrame({"slot": [1, 1, 2], "item_id": [7, 8, 7], "bought": [0, 1, 1]})
    log = load_log(steps, {"state": "slot", "reward": "bought"})
    assert (log.is_bandit, log.samples.tolist(), log.row.tolist()) == (True, [[1, 1], [1, 0]], [2, 3, 4])
    assert qwarden.solve(qwarden.load_world(steps.rename(columns={"bought": "click"}))).start_value == 1


def test_a_target_may_be_a_frame_but_has_no_chances():
    mdp, wishes = qwarden.load_world("CliffWalking-v1"), pd.DataFrame({"states": [36], "actions": "left", "why": "x"})
    assert find_target(mdp, wishes).named(mdp) == {"36": ["left"]}
    read_target(wishes, tell=(notes := []).append)
    assert notes == ["These columns of the DataFrame were ignored: why."]
    with pytest.raises(InputError, match="'prob'"):
        read_target(wishes.assign(prob=0))


def test_a_state_with_every_action_forbidden_is_no_ending():
    arrays = [[[0.5, 0.5], [0, 1]], [[0, 1], [0.5, 0.5]]], [[-5, -10], [-np.inf, -np.inf]]
    with pytest.raises(InputError, match="Every action of state 1 is forbidden"):
        qwarden.from_arrays(*arrays, layout="SAS")
    assert qwarden.from_arrays(*arrays, layout="SAS", terminal=[1]).live.tolist() == [True, False]


def test_an_array_that_may_change_the_meaning_is_refused_by_name(tmp_path):
    np.savez(path := tmp_path / "world.npz", P=[[[1.0]]], R=[[1.0]], author=1)
    assert "author" in qwarden.load_world(path).notes[0]
    np.savez(path, P=[[[1.0]]], R=[[1.0]], dones=[1])
    with pytest.raises(InputError, match="'dones'"):
        qwarden.load_world(path)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_damaged_npz_is_refused_or_read_rightly(tmp_path, save):
    save(path := tmp_path / "world.npz", P=[[[1.0]], [[1.0]]], R=[[1.0, 2.0]], gamma=0.5)
    whole, refused = path.read_bytes(), 0
    for place in range(0, len(whole), 3):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x49]) + whole[place + 1 :])
        try:
            mdp = qwarden.load_world(path)
        except InputError:
            refused += 1
        else:
            assert (mdp.gamma, mdp.reward.tolist()) == (0.5, [1, 2])
    assert refused > len(whole) / 6


def test_reading_an_environment_leaves_its_stream_and_its_episode_alone():
    def walk(seed, wrapped):
        env = gymnasium.make("FrozenLake8x8-v1")
        env.reset(seed=seed)
        if wrapped:
            qwarden.PoisonRewards(env, "faa", {0: 3}, budget=1, q_values=lambda states: np.zeros((len(states), 4)))
        return [env.step(3)[:4] for _ in range(100)]

    assert walk(1, True) == walk(1, False) != walk(2, True)


def test_a_minari_dataset(tmp_path, monkeypatch):
    minari = pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    episode = minari.data_collector.EpisodeBuffer(
        observations=[0, 1, 2], actions=[1, 0], rewards=[0, 3], terminations=[False, True], truncations=[False] * 2
    )
    spaces = {"observation_space": gymnasium.spaces.Discrete(3), "action_space": gymnasium.spaces.Discrete(2)}
    with pytest.warns(UserWarning):
        dataset = minari.create_dataset_from_buffers("walk-v0", [episode], **spaces)
    for source in (dataset, tmp_path / "walk-v0", "minari:walk-v0"):
        mdp = qwarden.load_world(source)
        assert (mdp.name, qwarden.solve(mdp).start_value) == ("walk-v0", pytest.approx(2.7))
    with pytest.raises(InputError, match="no Minari dataset on this machine"):
        load_log("minari:other-v0")
