"""qwarden runs where it can keep no cache, with Numba's JIT turned off, and on a narrow terminal."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import qwarden
from qwarden.cli.spelling import SPELT_OUT


def python(script, **variables):
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA", "MPL", "XDG"))}
    done = subprocess.run([sys.executable, "-c", script], env=kept | variables, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize("has_scratch", [True, False])
def test_a_read_only_install_with_no_home(tmp_path, has_scratch):
    # A file in a folder's place stops even the superuser.
    skipped = shutil.ignore_patterns("__pycache__", "static")
    package = shutil.copytree(Path(qwarden.__file__).parent, tmp_path / "qwarden", ignore=skipped)
    for blocked in (tmp_path / "home", *(init.with_name("__pycache__") for init in package.rglob("__init__.py"))):
        blocked.touch()
    (tmp_path / "scratch").mkdir()
    script = f"""
import sys, tempfile
tempfile.tempdir = {str(tmp_path / ("scratch" if has_scratch else "home"))!r}
import qwarden
if {has_scratch}:
    assert "numba" not in sys.modules
    import matplotlib
    matplotlib.get_cachedir()
print(qwarden.load_world("chain:3").mean_reward.shape[1], qwarden.__file__)
"""
    home = dict.fromkeys(("HOME", "LOCALAPPDATA"), str(tmp_path / "home"))
    assert python(script, PYTHONPATH=str(tmp_path), **home).split() == ["2", str(package / "__init__.py")]
    assert not any((tmp_path / "scratch").iterdir())


def test_plain_python_gives_what_compiled_code_gives():
    call = 'qwarden.attack("chain:4", "faa", budget=1, runs=2, steps=300).cost.mean'
    assert json.loads(python(f"import qwarden; print({call})", NUMBA_DISABLE_JIT="1")) == eval(call)


def test_a_narrow_terminal_spells_out_what_it_lacks():
    assert (
        "γ = 0.9, Δ ≤ 1 → Łódź".encode("cp1252", SPELT_OUT).decode("cp1252") == r"gamma = 0.9, Delta <= 1 -> \u0141ódz"
    )
