"""Every example in the README and the docs runs, a page at a time, from an empty folder."""

import re
import shlex
import shutil
from importlib.resources import files
from pathlib import Path

import pytest
from typer.testing import CliRunner

from qwarden.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:<!-- file: (\S+) -->\n)?```(\w+)\n(.*?)```", re.DOTALL)

# These serve for ever, take minutes, or need a cluster or a city's own files. Their options are still parsed.
ONLY_PARSED = re.compile(r"\b(serve|reproduce|train|dqn)\b|--(scheduler|attacker)|shared/|\b[A-Z]{3,}\b")


def commands(script):
    for line in script.replace("\\\n", " ").splitlines():
        for part in line.split("&&"):
            if (words := shlex.split(part, comments=True)) and Path(words[0]).name == "qwarden":
                yield words[1:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, namespace = page.read_text("utf-8"), {"__name__": "example"}
    if "--network Net3.inp" in text:
        shutil.copy(files("wntr") / "library" / "networks" / "Net3.inp", tmp_path)
    for file_name, language, code in BLOCK.findall(text):
        if file_name:
            Path(file_name).write_text(code, "utf-8")
        elif language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        elif language == "sh":
            for words in commands(code):
                result = CliRunner().invoke(app, [*words, "--help"] if ONLY_PARSED.search(" ".join(words)) else words)
                assert result.exit_code == 0, f"qwarden {shlex.join(words)}\n{result.output}"
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", text)
    assert not [link for link in links if not (page.parent / link).exists()]
