"""Listen on this machine alone, and serve one run."""

import mimetypes
import secrets
import socket

import uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from gabor_legion.errors import UsageError
from gabor_legion.viewer.guard import Guard
from gabor_legion.viewer.routes import routes
from gabor_legion.viewer.session import Session

_HOST = "127.0.0.1"


class Server:
    """The port is open from the start, so the address can be used before `run` is called."""

    def __init__(self, session: Session, port: int = 0) -> None:
        try:
            self._socket = socket.create_server((_HOST, port))
        except OSError as error:
            raise UsageError(
                f"port {port} cannot be used ({error.strerror}). Choose another with --port."
            ) from error
        secret = secrets.token_urlsafe(24)
        self._root = f"http://{_HOST}:{self._socket.getsockname()[1]}"
        self.address = f"{self._root}/{secret}/"

        # Windows' registry may call scripts plain text, which browsers refuse to run.
        mimetypes.add_type("text/javascript", ".js")
        page = [
            Mount("/api", routes=routes(session)),
            Mount("/shared", StaticFiles(packages=[("gabor_legion.report", "templates/shared")])),
            Mount("/", StaticFiles(packages=[("gabor_legion.viewer", "static")], html=True)),
        ]
        self._guard = Guard(Starlette(routes=[Mount(f"/{secret}", routes=page)]), secret)
        config = uvicorn.Config(
            self._guard,
            log_level="error",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=1,
        )
        self._server = uvicorn.Server(config)

    def single_use_address(self) -> str:
        return f"{self._root}/{self._guard.ticket()}"

    def run(self) -> None:
        """Serve until `stop` is called or the user interrupts."""
        self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True
