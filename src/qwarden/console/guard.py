"""Keeps other web pages out. Loopback alone does not: the operator's own browser can reach it for any site."""

from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from fastapi.responses import JSONResponse

MAX_BODY_BYTES = 16_384
_LOCAL_NAMES = ("127.0.0.1", "localhost")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


async def guard(request: Request, call_next: Callable[[Request], Awaitable[Response]]) -> Response:
    refusal = _refusal(request)
    response = JSONResponse({"error": refusal[1]}, refusal[0]) if refusal else await call_next(request)
    response.headers.update(_HEADERS)
    return response


def _refusal(request: Request) -> tuple[int, str] | None:
    headers, host = request.headers, request.headers.get("host", "")
    # A site can point its own name at 127.0.0.1, and would then count as the same origin.
    if host.partition(":")[0] not in _LOCAL_NAMES:
        return 403, "The console answers only as 127.0.0.1 or localhost."
    follows_a_link = (request.method, request.url.path, headers.get("sec-fetch-dest")) == ("GET", "/", "document")
    from_elsewhere = headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not follows_a_link
    if from_elsewhere or headers.get("origin", f"http://{host}") != f"http://{host}":
        return 403, "Other web pages may not use the console."
    if request.method != "POST":
        return None
    # A page cannot send this type to another origin without asking first.
    if headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        return 415, "Send JSON, with the header Content-Type: application/json."
    length = headers.get("content-length", "")
    if "transfer-encoding" in headers or not length.isdecimal() or int(length) > MAX_BODY_BYTES:
        return 413, f"Send a Content-Length of at most {MAX_BODY_BYTES:,} bytes."
    return None
