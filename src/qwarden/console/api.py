"""The console's routes. Each hands its input to the desk, and returns what the desk gives."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated

from fastapi import Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from qwarden.common.results import to_plain
from qwarden.console.answers import entry_json, shutdown_json, situation_json
from qwarden.console.bodies import MarkBody, RecordBody, StuckBody, UndoBody
from qwarden.console.export import export
from qwarden.console.guard import guard
from qwarden.errors import InputError
from qwarden.version import __version__
from qwarden.water.operator.chart import chart
from qwarden.water.operator.desk import Desk
from qwarden.water.operator.situation import View
from qwarden.water.readers.journal import ConflictError, Kind, Post

_STATUSES: dict[type[Exception], int] = {InputError: 422, RequestValidationError: 422, ConflictError: 409, OSError: 503}


def create_app(desk: Desk, usual: View) -> FastAPI:
    """`usual` gives the ends of the route where a request names none."""
    app = FastAPI(
        title="qwarden console", version=__version__, docs_url=None, redoc_url=None, openapi_url="/api/schema"
    )
    app.middleware("http")(guard)
    for kind, status in _STATUSES.items():
        app.add_exception_handler(kind, _answer_with(status))
    drawn = JSONResponse(vars(drawing := chart(desk.city)) | {"valves": to_plain(drawing.valves)}).body

    def view(
        source: Annotated[list[str] | None, Query()] = None, destination: str | None = None, window: int | None = None
    ) -> View:
        return View(tuple(source or usual.sources), destination or usual.destination, window)

    def added(post: Post) -> Response:
        entry, is_new = desk.post(post)
        return JSONResponse({"entry": entry_json(entry, desk), "new": is_new}, 201 if is_new else 200)

    @app.get("/api/map")
    def get_map() -> Response:
        """Every place and valve, with its name, kind and shape."""
        return Response(drawn, media_type="application/json")

    @app.get("/api/state")
    def get_state(asked: Annotated[View, Depends(view)]) -> Response:
        """The marks, the leaks and the advice. Ask again while `checking` is true."""
        return JSONResponse(situation_json(desk.situation(asked)))

    @app.get("/api/forecast")
    def get_forecast(window: int | None = None) -> Response:
        """The breaks expected at each zone or pipe, in the order of the map."""
        return JSONResponse({"among": desk.settings.window, "expected": desk.forecast(window).round(6).tolist()})

    @app.get("/api/risk")
    def get_risk(window: int | None = None) -> Response:
        """Each pipe's own forecast for the coming year, in the order of the map."""
        return JSONResponse(to_plain(desk.risk(window)))

    @app.get("/api/shutdown")
    def get_shutdown(pipe: str, window: int | None = None) -> Response:
        """What `water isolate` says of a link, without the valves that are marked stuck."""
        return JSONResponse(shutdown_json(desk.shutdown(pipe, window)))

    @app.get("/api/entries")
    def get_entries(
        after: int = 0, before: int | None = None, limit: Annotated[int | None, Query(ge=1)] = None
    ) -> Response:
        """The log between two ids, oldest first. With a `limit`, the latest of those."""
        return JSONResponse({"entries": [entry_json(entry, desk) for entry in desk.entries(after, before, limit)]})

    @app.get("/api/export")
    def get_export(asked: Annotated[View, Depends(view)]) -> Response:
        """The plan's files, the marks and the log, zipped."""
        name, packed = export(desk, asked)
        attachment = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(packed, media_type="application/zip", headers=attachment)

    @app.post("/api/marks", status_code=201)
    def post_mark(body: MarkBody) -> Response:
        return added(Post(Kind(body.mark), **body.model_dump(exclude={"mark"})))

    @app.post("/api/leaks", status_code=201)
    def post_leak(body: RecordBody) -> Response:
        return added(Post(Kind.LEAK, **body.model_dump()))

    @app.post("/api/repairs", status_code=201)
    def post_repair(body: RecordBody) -> Response:
        return added(Post(Kind.REPAIR, **body.model_dump()))

    @app.post("/api/stuck", status_code=201)
    def post_stuck(body: StuckBody) -> Response:
        return added(Post(Kind.STUCK, **body.model_dump()))

    @app.post("/api/undo", status_code=201)
    def post_undo(body: UndoBody) -> Response:
        return added(Post(Kind.UNDO, **body.model_dump()))

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _answer_with(status: int) -> Callable[[Request, Exception], Awaitable[Response]]:
    async def answer(request: Request, error: Exception) -> Response:
        if isinstance(error, RequestValidationError):
            faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}." for fault in error.errors())
            return JSONResponse({"error": " ".join(faults)}, status)
        return JSONResponse({"error": str(error)}, status)

    return answer
