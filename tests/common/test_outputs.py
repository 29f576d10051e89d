import errno
import os
import shutil
import sys
from itertools import count
from pathlib import Path

import pytest
from released.keys import FILES

from qwarden.common.outputs import check_folder, spare_inputs, write_folder
from qwarden.errors import InputError

OLD = {"report.html": "old page", "route.csv": "old route", "map.geojson": "old map", "figures/a.svg": "old a"}
NEW = {"report.html": "new page", "route.csv": "new route", "figures/a.svg": "new a", "figures/b.svg": "new b"}
OTHERS = {"notes.txt": "the user's", "cells/1.json": "a cell"}
RELEASED_PAGE = "<footer>Made by qwarden 0.1.0.</footer>"
CHANGES = ("mkdir", "replace", "symlink", "link", "unlink", "rmdir", "fsync")


def seen(folder):
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return {name: path.read_text() for name, path in files.items() if not name.startswith(".")}


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def after_one_run(folder):
    write_folder(put(folder, OTHERS), OLD, job="plan")
    return folder


def fail_at(patch, step, failure):
    """Count each change to the disk, and meet the given one with `failure`."""
    steps = count()

    def counted(change):
        return lambda *args, **options: failure() if next(steps) == step else change(*args, **options)

    for name in CHANGES:
        patch.setattr(os, name, counted(getattr(os, name)))


def refuse(code):
    def refuse(*args, **options):
        raise OSError(code, os.strerror(code))

    return refuse


def test_a_run_takes_the_place_of_the_last_and_of_nothing_else(tmp_path, monkeypatch):
    monkeypatch.chdir(after_one_run(tmp_path))
    write_folder(Path(), NEW, job="plan")
    assert seen(Path()) == NEW | OTHERS
    assert [path.name for path in tmp_path.glob(".*")] == [".qwarden.json"]
    assert not any(path.is_symlink() for path in tmp_path.rglob("*"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("has_links", [True, False])
def test_a_kill_at_any_step_leaves_one_run(tmp_path, monkeypatch, has_links):
    if not has_links:
        monkeypatch.setattr(os, "symlink", refuse(errno.EPERM))
    pages = set()
    for step in count():
        folder = after_one_run(tmp_path / str(step))
        if not (child := os.fork()):
            try:
                fail_at(monkeypatch, step, lambda: os._exit(9))
                write_folder(folder, NEW, job="plan")
            finally:
                os._exit(0)
        killed, left = os.waitpid(child, 0)[1], seen(folder)
        if has_links or "report.html" in left:
            assert left in (OLD | OTHERS, NEW | OTHERS)
        else:
            assert left.items() <= (OLD | OTHERS).items() or left.items() <= (NEW | OTHERS).items()
        pages.add(left.get("report.html"))
        write_folder(folder, {"report.html": "third"}, job="plan")
        assert seen(folder) == {"report.html": "third"} | OTHERS
        if not killed:
            break
    assert {"old page", "new page"} <= pages


@pytest.mark.parametrize("has_links", [True, False])
def test_a_disk_that_fills_at_any_step_leaves_one_whole_run(tmp_path, monkeypatch, has_links):
    if not has_links:
        monkeypatch.setattr(os, "symlink", refuse(errno.EPERM))
    failures = 0
    for step in range(70):
        folder = after_one_run(tmp_path / str(step))
        with monkeypatch.context() as patch:
            fail_at(patch, step, refuse(errno.ENOSPC))
            try:
                write_folder(folder, NEW, job="plan")
                whole = [NEW | OTHERS]
            except OSError:
                whole, failures = [OLD | OTHERS, NEW | OTHERS], failures + 1
        assert seen(folder) in whole
    assert failures > 10 and len(whole) == 1


def test_what_is_not_this_jobs_is_never_replaced(tmp_path):
    folder = after_one_run(tmp_path)
    with pytest.raises(InputError, match="holds the results of plan"):
        check_folder(folder, job="attack")
    with pytest.raises(InputError, match=r"notes\.txt is not from an earlier plan"):
        write_folder(folder, NEW | {"notes.txt": ""}, job="plan")
    with pytest.raises(InputError, match="one of the input files"):
        write_folder(folder, NEW, job="plan", inputs=[folder / "route.csv"])
    with pytest.raises(InputError, match="one of the results of plan"):
        spare_inputs([folder / "route.csv"], [])
    assert seen(folder) == OLD | OTHERS
    write_folder(folder, NEW, job="plan", inputs=[folder / "map.geojson"])
    assert seen(folder) == NEW | OTHERS | {"map.geojson": "old map"}


def test_a_manifest_reaches_nothing_outside_its_folder(tmp_path):
    put(tmp_path, {"kept.txt": "", "out/.qwarden.json": '{"format": 1, "job": "plan", "files": ["../kept.txt"]}'})
    write_folder(tmp_path / "out", NEW, job="plan")
    assert (tmp_path / "kept.txt").exists()


@pytest.mark.parametrize("stored", [*sorted(path.stem for path in FILES.glob("*.json")), "water/plan"])
def test_a_folder_of_the_release_is_known_by_its_files(tmp_path, stored):
    job = stored.removesuffix("_dqn").replace("/", " ")
    shutil.copy(FILES / f"{stored}.json", tmp_path / ("plan.json" if "plan" in job else "result.json"))
    put(tmp_path, {"report.html": RELEASED_PAGE} | OTHERS)
    with pytest.raises(InputError, match=f"results of {job},"):
        check_folder(tmp_path, job="sweep")
    write_folder(tmp_path, NEW, job=job)
    assert seen(tmp_path) == NEW | OTHERS


def test_a_folder_that_cannot_be_written_is_refused_at_once(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="is a file"):
        check_folder(put(tmp_path, OTHERS) / "notes.txt" / "out", job="plan")
    monkeypatch.setattr("tempfile.TemporaryFile", refuse(errno.EROFS))
    with pytest.raises(InputError, match="Read-only"):
        check_folder(tmp_path / "out", job="plan")
