"""An HTTP server on a thread of its own."""

import socket
import sys
import threading
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server
from wsgiref.types import WSGIApplication

from streamtm.errors import StreamtmError
from streamtm.settings.base import Address


class _QuietHandler(WSGIRequestHandler):
    timeout = 10

    def log_message(self, format: str, *args: Any) -> None:
        pass


def serve_in_background(app: WSGIApplication, address: Address, *, option: str, movable: bool) -> Address:
    """Serve until the process ends, and return where. A `movable` server takes a free port if its own is taken."""

    class Server(ThreadingMixIn, WSGIServer):
        address_family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
        daemon_threads = True

        def handle_error(self, request: Any, client_address: Any) -> None:
            # Browsers open connections that they never use, and those time out.
            if not isinstance(sys.exception(), OSError):
                super().handle_error(request, client_address)

    try:
        server = make_server(address.host, address.port, app, Server, _QuietHandler)
    except OSError as error:
        if not movable:
            raise StreamtmError(f"cannot serve {option} on {address}: {error.strerror}") from error
        return serve_in_background(app, address._replace(port=0), option=option, movable=False)
    threading.Thread(target=server.serve_forever, name="http", daemon=True).start()
    return address._replace(port=server.server_port)
