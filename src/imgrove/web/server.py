"""Serves the page, by default on loopback, under an address that only its owner knows."""

import ipaddress
import secrets
import socket
import threading
import webbrowser
from collections.abc import Collection
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import uvicorn
from fastapi import FastAPI, Response
from fastapi.staticfiles import StaticFiles

from imgrove.base.errors import InputError
from imgrove.base.files import PathLike
from imgrove.library import Library
from imgrove.web.api import NO_TELEMETRY, create_api
from imgrove.web.guards import Guards
from imgrove.web.work import Work

LOOPBACK = "127.0.0.1"
LOCAL_NAMES = (LOOPBACK, "localhost", "::1")
MEDIA_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".svg": "image/svg+xml",
}


class PageFiles(StaticFiles):
    """With types of their own: Windows' registry may call a script text, which browsers refuse."""

    def file_response(self, full_path: PathLike, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(full_path, *arguments, **options)
        response.headers["Content-Type"] = MEDIA_TYPES[Path(full_path).suffix]
        return response


def create_app(
    library: Library, secret: str, hosts: Collection[str] = LOCAL_NAMES, work: Work | None = None
) -> FastAPI:
    """Everything lies under /secret/, so other users and other web pages cannot reach it."""
    app = FastAPI(openapi_url=None, telemetry=NO_TELEMETRY)
    app.mount(f"/{secret}/api", create_api(library, work or Work(library)))
    app.mount(f"/{secret}", PageFiles(directory=Path(__file__).parent / "static", html=True))
    app.add_middleware(Guards, hosts=hosts)
    return app


def listen(port: int, host: str = LOOPBACK) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        reason = getattr(error, "strerror", error)
        raise InputError(f"Cannot listen on {host}, port {port}: {reason}.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms
    return listener


class PageServer:
    def __init__(
        self, library: Library, grouping: str, listener: socket.socket, names: Collection[str] = ()
    ) -> None:
        """`names` are further host names to answer to, such as a proxy's."""
        (host, port, *_), secret = listener.getsockname(), secrets.token_urlsafe(16)
        hosts = {*LOCAL_NAMES, host, *(name.lower() for name in names)}
        if ipaddress.ip_address(host).is_unspecified:  # it goes by names that it cannot know
            host, hosts = socket.gethostname(), set()
        query = "" if grouping == "default" else "?" + urlencode({"grouping": grouping})
        self.address = f"http://{f'[{host}]' if ':' in host else host}:{port}/{secret}/{query}"
        self.work, self._listener = Work(library), listener
        app = create_app(library, secret, hosts, self.work)
        self._server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))

    def run(self, *, open_browser: bool) -> None:
        """Until interrupted or stopped."""
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[self.address], daemon=True).start()
        try:
            self._server.run([self._listener])
        finally:
            self.work.stop()

    def stop(self) -> None:
        self._server.should_exit = True


def start(library: Library, grouping: str, port: int, browser: bool, names: Collection[str]) -> str:
    """In the background, for as long as this process lasts. It has its own view of the store."""
    served = Library.load(library.store) if library.folder else library
    server = PageServer(served, library.grouping(grouping).name, listen(port), names)
    threading.Thread(target=server.run, kwargs={"open_browser": browser}, daemon=True).start()
    return server.address
