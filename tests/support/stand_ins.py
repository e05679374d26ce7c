"""Servers on loopback that misbehave, or that sit between a client and the board."""

import contextlib
import socket
import socketserver
import threading


class Loopback(socketserver.ThreadingTCPServer):
    """Calls `behave(connection, server)` for each connection, until the block ends."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, behave):
        super().__init__(("127.0.0.1", 0), None)
        self._behave, self._connections = behave, set()
        self.port = self.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.closed = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed.set()
        self.shutdown()
        self.cut()
        self.server_close()

    def finish_request(self, request, client_address):
        self._connections.add(request)
        with contextlib.suppress(OSError):
            self._behave(request, self)
        self._connections.discard(request)

    def cut(self):
        for connection in list(self._connections):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


def answering(data):
    def behave(connection, _):
        connection.recv(2**20)
        connection.sendall(data)

    return behave


def hanging(connection, server):
    server.closed.wait()


def dripping(connection, server):
    connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n")
    while not server.closed.wait(0.05):
        connection.sendall(b" ")


def response(status, body=b"", headers=b""):
    return b"HTTP/1.1 %d X\r\n%bContent-Length: %d\r\n\r\n%b" % (status, headers, len(body), body)


BAD_BOARDS = {
    "hangs up": answering(b""),
    "hangs": hanging,
    "drips": dripping,
    "redirects": answering(response(302, headers=b"Location: /elsewhere\r\n")),
    "html": answering(response(200, b"<html>Welcome to the hotel's wifi</html>")),
    "other json": answering(response(200, b'{"hello": 1}')),
    "401": answering(response(401, b'{"error": "no"}')),
    "502": answering(response(502, b"Bad Gateway")),
    "half a body": answering(response(200, b'{"notices": []}')[:-5]),
    "not http": answering(b"SSH-2.0-OpenSSH\r\n"),
}


class Proxy(Loopback):
    """Passes bytes on, and remembers the requests. It can refuse all, or hold streams back."""

    def __init__(self, port):
        super().__init__(self._forward)
        self.target, self.sent = port, bytearray()
        self.is_up, self.buffers_streams, self.records = True, False, True

    def _forward(self, client, _):
        if not self.is_up:
            return
        with socket.create_connection(("127.0.0.1", self.target)) as upstream:
            threading.Thread(target=self._return, args=[upstream, client], daemon=True).start()
            try:
                while data := client.recv(2**16):
                    if self.records:
                        self.sent += data
                    upstream.sendall(data)
            finally:
                upstream.shutdown(socket.SHUT_RDWR)

    def _return(self, upstream, client):
        holding = False
        with contextlib.suppress(OSError):
            while data := upstream.recv(2**16):
                holding = holding or (self.buffers_streams and b"text/event-stream" in data)
                if not holding:
                    client.sendall(data)
        with contextlib.suppress(OSError):
            client.shutdown(socket.SHUT_RDWR)
