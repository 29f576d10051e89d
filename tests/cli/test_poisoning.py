import json
import re
import shlex
import subprocess
import sys
from html import unescape

import pytest
from typer.testing import CliRunner

from qwarden.cli import app
from qwarden.common.words import at_least, at_most

QUICK = ["--runs", "12", "--steps", "5000"]


def run(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments])


def run_json(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_help_loads_no_heavy_library():
    script = "import sys, qwarden.cli; print({'numba', 'numpy', 'jax', 'geopandas', 'matplotlib'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


def test_an_audit_loads_nothing_that_only_tables_and_logs_need():
    script = "import sys, qwarden; qwarden.audit; print({'pandas', 'scipy.stats'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


def test_certify_prints_its_keys():
    result = run_json("certify", "FrozenLake-v1", "--target", "9=2", "--target", "4=down", "--budget", "0.001")
    assert result["static_budget"] == pytest.approx(0.0102104, rel=1e-5)
    assert {"start_value", "delta1", "delta2", "delta3", "safe_below", "return_floor"} <= set(result)
    assert "0.005675" in run("certify", "FrozenLake-v1", "--target", "9=2", "--target", "4=1").stdout


def test_a_withheld_certificate_is_null_with_a_reason():
    result = run_json("certify", "FrozenLake-v1", "--target", "0=3", "--alpha", "0.9")
    assert result["delta1"] is result["safe_below"] is None and "constant step" in result["reason"]


def test_env_arguments_reach_the_world():
    result = run_json("certify", "FrozenLake-v1", "--env-arg", "is_slippery=false", "--env-arg", "map_name=4x4")
    assert result["start_value"] == pytest.approx(0.9**5)


def test_attack_prints_its_keys_and_writes_a_report(tmp_path):
    result = run_json("attack", "chain:5", "--attack", "faa", "--budget", "1", *QUICK, "--out", tmp_path)
    assert {"mean", "stderr", "median"} <= set(result["cost"]) and result["on_target_at_end"] == 1
    assert json.loads((tmp_path / "result.json").read_text()) == {"format": 1} | result
    assert "no attacker" in (tmp_path / "report.html").read_text()


def test_the_audit_report_stands_alone_and_its_command_repeats_it(tmp_path):
    result = run_json("audit", "CliffWalking-v1", "--target", "36=3", "--budget", "0.5", *QUICK, "--out", tmp_path)
    assert result["verdict"][0].startswith(f"Tolerated budget: {result['tolerated']['budget']:g}.")
    assert any(line.startswith("Your budget of 0.5 is not tolerated") for line in result["verdict"])
    assert (
        result["tolerated"]["budget"]
        < result["tolerated"]["broken_at"]
        == json.loads((tmp_path / "attack.json").read_text())["budget"]
    )
    assert result["poisoned_return"] == pytest.approx(-10) and result["exposure"] is None
    page = (tmp_path / "report.html").read_text()
    assert (
        page.count("<img") == page.count('src="data:image/svg') == 4 and "http" not in page.split("</head>")[1][:2000]
    )
    assert run_json(*shlex.split(unescape(re.search("<pre>qwarden (.*)</pre>", page)[1]))) == result


def test_the_verdict_says_first_that_the_learner_has_not_learned():
    assert run("audit", "FrozenLake8x8-v1", "--target", "62=3", *QUICK).stdout.startswith(
        "This learner has not learned"
    )


def test_with_no_target_the_audit_takes_the_cheapest_harmful_change(tmp_path):
    result = run_json("audit", "CliffWalking-v1", *QUICK, "--out", tmp_path)
    weak, curve = result["exposure"]["weak_decisions"], result["exposure"]["curve"]
    assert result["target"] == {weak[0]["state"]: [weak[0]["flipped_to"]]}
    assert weak[0]["flips_above"] == pytest.approx(min(each["flips_above"] for each in weak), rel=1e-4)
    assert all(each["return_lost"] > 0 and each["safe_below"] <= each["flips_above"] for each in weak)
    assert all(point["floor"] <= point["attacked"] for point in curve)
    assert curve[0]["floor"] == pytest.approx(-7.458134) and curve[-1]["attacked"] < -900
    assert "Weak decisions" in (tmp_path / "report.html").read_text()


def test_an_audit_with_no_certificate_still_simulates(tmp_path):
    result = run_json("audit", "FrozenLake-v1", "--alpha", "0.9", *QUICK, "--out", tmp_path)
    assert any(line.startswith("No certificate") for line in result["verdict"]) and result["trials"]
    assert {point["floor"] for point in result["exposure"]["curve"]} == {None}
    assert {each["safe_below"] for each in result["exposure"]["weak_decisions"]} == {None}


def test_names_from_a_file_stay_text(tmp_path):
    name = "<script>$x$\x1b[2J"
    rows = [f"{name},<b>,end,1,1,1", f"{name},wait,{name},1,0,0"]
    (tmp_path / "w.csv").write_text("\n".join(["state,action,next_state,probability,reward,terminal", *rows * 1]))
    result = run("audit", tmp_path / "w.csv", *QUICK, "--out", tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "<script>$x$" in result.stdout and "\x1b" not in result.stdout
    assert "&lt;script&gt;" in page and "<script" not in page and "<b>" not in page


@pytest.mark.parametrize("name", ["hard.npz", "hard.csv"])
def test_a_hardened_file_passes_certify(tmp_path, name):
    assert run("harden", "CliffWalking-v1", "--budget", "0.5", *QUICK, "--out", tmp_path / name).exit_code == 0
    assert run_json("certify", tmp_path / name)["delta1"] > 0.5
    refused = run("harden", tmp_path / name, "--budget", "1", "--out", tmp_path / name)
    assert refused.exit_code == 2 and "would be overwritten" in refused.stderr


def test_teach_and_defend_print_their_comparisons():
    assert re.search(r"teacher .*shaping .*no help", run("teach", "chain:5", "--budget", "1", *QUICK).stdout, re.DOTALL)
    assert "No filter can stop" in run("defend", "chain:5", "--budget", "1", "--defence", "clip", *QUICK).stdout


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("certify chain:5 --gamma 1", "below 1"),
        ("certify chain:5 --gamma nan", "below 1"),
        ("certify chain:5 --budget -1", "not negative"),
        ("certify chain:5 --budget nan", "finite"),
        ("certify chain:5 --target 9=0", "no state '9'"),
        ("certify chain:5 --target 4=0", "terminal"),
        ("certify chain:5 --target 0", "STATE=ACTION"),
        ("certify chain:5 --start 4", "no actions"),
        ("certify chain:5 --horizon -3", "positive"),
        ("certify chain:5 --alpha 1.5", "at most 1"),
        ("certify chain:5 --alpha 0.5 --alpha-decay 0.6", "not both"),
        ("certify chain:5 --learner sarza", "Did you mean 'sarsa'"),
        ("certify chain:x", "whole number"),
        ("certify grid:100000", "the limit is"),
        ("certify CartPole-v1", "continuous"),
        ("certify FrozenLake-v1 --env-arg slippery=1", "slippery"),
        ("certify missing.csv", "no file"),
        ("attack chain:5 --attack fa --budget 1", "Did you mean 'faa'"),
        ("attack chain:5 --attack faa --budget 1 --runs 0", "runs"),
        ("attack chain:5 --attack faa --budget 1 --defence median:4", "odd"),
        ("audit chain:5 --tolerate much", "--tolerate as a share"),
        ("audit chain:5 --defence harden", "needs a --budget"),
        ("defend chain:5 --defence modle", "Did you mean 'model'"),
        ("attack Taxi-v4 --attack faa --budget 1", "needs a target"),
        ("harden chain:5 --budget 1 --out x.json", ".npz or .csv"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(command, cause):
    result = run(*command.split(), "--json")
    assert (result.exit_code, result.stdout) == (2, "") and cause in result.stderr


def test_bounds_are_rounded_so_that_they_stay_true():
    assert (at_most(0.145598), at_least(0.145501), at_most(-7.4581), at_most(0.25)) == (
        "0.1455",
        "0.1456",
        "-7.459",
        "0.25",
    )
