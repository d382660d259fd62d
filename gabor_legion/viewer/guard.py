"""Lets in only the user's own page.

The secret is the first part of every path. A cookie would not do: a browser sends it to every
port of the host, and so to the servers of the machine's other users.
"""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_REQUEST_BYTES = 2**20

_HOSTS = ("127.0.0.1", "localhost")
"""With any port, since an SSH tunnel may end at another. No name from DNS can pass for these."""
_HEADERS = {
    "content-security-policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


class Guard:
    """Passes on the requests below /SECRET/ that come from the page itself."""

    def __init__(self, app: ASGIApp, secret: str) -> None:
        self._app, self._secret = app, secret
        self._ticket: str | None = None

    def ticket(self) -> str:
        """A path that leads to the page once. A browser's command line is there for all to read."""
        self._ticket = secrets.token_urlsafe(24)
        return self._ticket

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._own_answer(scope) or self._app)(scope, receive, send_with_headers)

    def _own_answer(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host, own_origin = headers.get("host", ""), f"http://{headers.get('host')}"
        name, _, port = host.partition(":")
        if name not in _HOSTS or (port and not port.isdecimal()):
            return PlainTextResponse("Use the address 127.0.0.1.", 403)
        if headers.get("origin", own_origin) != own_origin:
            return PlainTextResponse("Requests from other pages are refused.", 403)

        given = scope["path"].removeprefix("/").partition("/")[0].encode()
        if self._ticket and secrets.compare_digest(given, self._ticket.encode()):
            self._ticket = None
            return RedirectResponse(f"/{self._secret}/")
        if not secrets.compare_digest(given, self._secret.encode()):
            return PlainTextResponse("Open the whole address that gabor-legion view printed.", 403)

        # The server has checked that the length is a number, and reads no more than it announces.
        if "transfer-encoding" in headers:
            return PlainTextResponse("A request must state its length.", 411)
        if int(headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
            return PlainTextResponse(f"The request is above {MAX_REQUEST_BYTES:,} bytes.", 413)
        return None
