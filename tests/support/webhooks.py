"""A webhook on loopback."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SECRET = "t0ps3cret"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        server.last_request = self
        if server.status is None:
            self._trickle()
        else:
            self.send_response(server.status)
            self.send_header("Location", f"{server.url}/moved")
            self.end_headers()

    def _trickle(self):
        with suppress(OSError):
            self.wfile.write(b"HTTP/1.1 200 OK\r\nSlow: ")
            while not self.server.closing.wait(0.02):
                self.wfile.write(b"z")

    def log_message(self, *_):
        pass


@contextmanager
def mock_webhook():
    """It keeps `bodies`, and answers with `status`. With None its answer never ends."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/{SECRET}"
        server.status, server.bodies, server.closing = 200, [], threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
