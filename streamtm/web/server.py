"""The page at /, and its data at /view.json."""

import ipaddress
from collections.abc import Collection, Iterable
from http import HTTPStatus
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIEnvironment

from streamtm.serving import serve_in_background
from streamtm.settings.page import USUAL_ADDRESS, PageSettings
from streamtm.web.board import Board
from streamtm.web.document import document

_HEADERS = [
    ("Cache-Control", "no-store"),  # a post may be deleted
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
    ("X-Frame-Options", "DENY"),
]


def serve_page(board: Board, settings: PageSettings) -> str:
    """Serve until the process ends, and return the page's URL."""
    address, page = settings.page or USUAL_ADDRESS, document()
    names = {name.lower() for name in ("localhost", address.host, *settings.page_hosts)}

    def app(environ: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        def answer(status: HTTPStatus, body: bytes, kind: str = "text/plain", *more: tuple[str, str]) -> list[bytes]:
            respond(f"{status.value} {status.phrase}", [("Content-Type", f"{kind}; charset=utf-8"), *_HEADERS, *more])
            return [] if environ["REQUEST_METHOD"] == "HEAD" else [body]

        if not _is_ours(environ.get("HTTP_HOST", ""), names):
            return answer(HTTPStatus.FORBIDDEN, b"this host name is not among --page-hosts\n")
        if environ["PATH_INFO"] == "/":
            return answer(HTTPStatus.OK, page, "text/html")
        if environ["PATH_INFO"] != "/view.json":
            return answer(HTTPStatus.NOT_FOUND, b"the page is at /\n")
        tag, view = board.view()
        if environ.get("HTTP_IF_NONE_MATCH") == f'"{tag}"':
            return answer(HTTPStatus.NOT_MODIFIED, b"")
        return answer(HTTPStatus.OK, view, "application/json", ("ETag", f'"{tag}"'))

    return f"http://{serve_in_background(app, address, option='--page', movable=address is USUAL_ADDRESS)}/"


def _is_ours(host_header: str, names: Collection[str]) -> bool:
    """Any site can point a name of its own at this machine, and then read the page from a visitor's browser."""
    try:
        host = urlsplit(f"//{host_header}").hostname or ""
        return host in names or bool(ipaddress.ip_address(host))
    except ValueError:
        return False
