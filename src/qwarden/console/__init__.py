"""The operator's console: a web page and a JSON API over a `water.Desk`, served to this machine only."""

from qwarden.errors import require_extra

require_extra("water", "fastapi", "uvicorn")

# ruff: noqa: E402
from qwarden.console.api import create_app
from qwarden.console.server import Address, Console

__all__ = ["Address", "Console", "create_app"]
