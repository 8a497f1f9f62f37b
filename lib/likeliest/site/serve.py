"""Serves a folder to this machine alone."""

import functools
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from os import PathLike
from pathlib import Path
from typing import Any

from likeliest.errors import CourseError


class Handler(SimpleHTTPRequestHandler):
    def guess_type(self, path: str | PathLike[str]) -> str:
        # Windows' registry can call a script text/plain, which a browser will not run as a module.
        return "text/javascript" if Path(path).suffix == ".js" else super().guess_type(path)

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")  # a reload shows the latest build
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64  # a page asks for some thirty files at once

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/"


def server(folder: Path, port: int) -> Server:
    try:
        return Server(("127.0.0.1", port), functools.partial(Handler, directory=folder))
    except OSError as error:
        raise CourseError(
            f"Port {port} cannot be used: {error.strerror}. Is the book being served already?"
        ) from None
