import re
import signal
import subprocess
import sys
from pathlib import Path

import qwarden
from qwarden.cli.flags import with_flags

STARTS_AN_ENDLESS_ATTACK = """
import signal, sys
from qwarden.cli import app
from qwarden.poisoning.simulation.driver import Driver

signal.signal(signal.SIGINT, signal.default_int_handler)  # a test runner in the background hands down a deaf one
start = Driver.start
Driver.start = lambda *arguments: print("running", file=sys.stderr, flush=True) or start(*arguments)
app("attack chain:5 --attack faa --budget 1 --steps 2000000000".split())
"""


def test_a_real_interrupt_stops_a_command():
    command = [sys.executable, "-c", STARTS_AN_ENDLESS_ATTACK]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "running" in process.stderr.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130 and "Traceback" not in process.stderr.read()
        finally:
            process.kill()


def test_settings_are_shown_as_flags():
    text = "`as_of`, `day_first=False`, `columns.date`, `crs=EPSG:4326`, `faa`, `qwarden train`"
    assert with_flags(text) == "--as-of, --month-first, --date-column, --crs EPSG:4326, `faa`, `qwarden train`"


def test_only_the_command_line_names_a_flag():
    package = Path(qwarden.__file__).parent
    outside = [path for path in package.rglob("*.py") if package / "cli" not in path.parents]
    assert not [path.name for path in outside if re.search(r"(?<![\w-])--[a-z]{2}", path.read_text("utf-8"))]
