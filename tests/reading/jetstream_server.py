"""A Jetstream on loopback that follows a script."""

import threading
from http import HTTPStatus
from urllib.parse import parse_qs, urlsplit

from websockets.sync.server import serve

from tests.reading.samples import encoded

V1, V2 = "/subscribe", "/xrpc/network.bsky.jetstream.subscribeEvents"
CUT, STAY = object(), object()


class JetstreamServer:
    """Each turn serves one connection: an HTTP status and its body, or frames that end with CUT or STAY."""

    def __init__(self, path, *turns):
        self.queries, self._turns = [], list(turns)
        self._server = serve(self._send, "127.0.0.1", 0, process_request=self._greet, close_timeout=1)
        self.url = f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}{path}"

    def __enter__(self):
        self._thread = threading.Thread(target=self._server.serve_forever)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._thread.join()

    def _greet(self, connection, request):
        self.queries.append({name: value for name, [value] in parse_qs(urlsplit(request.path).query).items()})
        if isinstance(self._turns[0], tuple):
            status, body = self._turns.pop(0)
            return connection.respond(HTTPStatus(status), body)
        return None

    def _send(self, connection):
        for frame in self._turns.pop(0):
            if frame is CUT:
                connection.ping().wait(10)  # the client has all that went before
                connection.close_socket()
            elif frame is STAY:
                list(connection)
            else:
                connection.send(encoded(frame), text=True)
