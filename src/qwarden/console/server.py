"""The console on a loopback port."""

import gc
import socket
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import uvicorn

from qwarden.console.api import create_app
from qwarden.errors import InputError
from qwarden.water.operator.desk import Desk
from qwarden.water.operator.situation import View

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Address:
    url: str
    db: Path


class Console:
    """The port is taken at once, so requests wait for `run` rather than fail."""

    def __init__(self, desk: Desk, view: View, *, port: int = 0) -> None:
        desk.situation(view)  # a mistyped name stops here, and the first visitor does not wait for the compiler
        self._server = uvicorn.Server(uvicorn.Config(create_app(desk, view), log_level="warning", proxy_headers=False))
        try:
            self._socket = socket.create_server((LOOPBACK, port))
        except OSError as error:
            raise InputError(f"Port {port} cannot be used: {error.strerror}. Give another with `port`.") from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.address = Address(f"http://{LOOPBACK}:{self._socket.getsockname()[1]}/", desk.journal.path)

    def run(self) -> None:
        """Serve until Ctrl+C or `stop`."""
        gc.freeze()  # a large network is many objects, and each full collection would stall a mark
        with self._socket, suppress(KeyboardInterrupt):
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True
