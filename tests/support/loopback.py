"""A server on this machine's loopback address, for tests of what may reach the network."""

import socketserver
import threading
from contextlib import contextmanager


@contextmanager
def saying(text):
    """Yields the port of a server that sends this text to whoever connects."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.sendall(text.encode())

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
