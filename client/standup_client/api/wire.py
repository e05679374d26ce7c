"""Just enough HTTP/1.1 to talk to a board.

`http.client` takes longer to import than a verb may take to run, and its timeout is for each
read, so a peer that drips bytes could hold it for ever. Here one deadline covers everything.
`_socket` is `socket` without its enums, which alone cost half an interpreter start.
"""

from __future__ import annotations

import _socket
import threading
import time
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

MAX_LINE = 64 * 1024
MAX_BODY = 256 * 2**20


class ResponseHead(NamedTuple):
    status: int
    headers: dict[str, str]


class Connection:
    """Kept alive between requests. Every failure is an OSError. No redirect is followed."""

    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("it must start with http:// or https://")
        self._tls = parts.scheme == "https"
        self._host = _ascii(parts.hostname)
        self._port = parts.port or (443 if self._tls else 80)
        self._authority = _ascii(parts.netloc.rpartition("@")[2])
        self._prefix = quote(parts.path.rstrip("/"), safe="/%")
        self._socket: _socket.socket | None = None
        self._buffer = bytearray()
        self.deadline = 0.0

    def request(
        self, method: str, path: str, headers: Mapping[str, str], body: bytes, timeout: float
    ) -> tuple[ResponseHead, bytes]:
        try:
            head = self.begin(method, path, headers, body, timeout)
            content = bytearray()
            for piece in self.body(head):
                content += piece
                if len(content) > MAX_BODY:
                    raise OSError("the answer is too large")
        except BaseException:
            self.close()
            raise
        return head, bytes(content)

    def begin(
        self, method: str, path: str, headers: Mapping[str, str], body: bytes, timeout: float
    ) -> ResponseHead:
        self.deadline = time.monotonic() + timeout
        fields = {"Host": self._authority, "Content-Length": str(len(body)), **headers}
        lines = [f"{method} {self._prefix}{path} HTTP/1.1"]
        lines += [f"{name}: {value}" for name, value in fields.items()]
        message = "\r\n".join([*lines, "", ""]).encode() + body
        if self._socket:
            try:
                return self._send(message)
            except OSError:
                self.close()  # The peer may close an idle connection at any moment.
        self._connect()
        return self._send(message)

    def body(self, head: ResponseHead) -> Iterator[bytes]:
        if head.headers.get("transfer-encoding", "").lower() == "chunked":
            while size := _number(self._line().partition(";")[0], 16):
                yield from self._take(size)
                self._line()
            while self._line():
                pass
        elif "content-length" in head.headers:
            yield from self._take(_number(head.headers["content-length"], 10))
        elif head.status not in (204, 304):
            while self._buffer or self._fill():
                yield from self._take(len(self._buffer))
            self.close()
        if head.headers.get("connection", "").lower() == "close":
            self.close()

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None
        self._buffer.clear()

    def _connect(self) -> None:
        failure = OSError("the name has no address")
        addresses = self._resolve()
        for index, (family, kind, protocol, _, address) in enumerate(addresses):
            try:
                self._socket = _socket.socket(family, kind, protocol)
                # An address that swallows packets must leave time for the others.
                self._socket.settimeout(self._time_left() / min(len(addresses) - index, 2))
                self._socket.connect(address)
                self._socket.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
                break
            except OSError as error:
                self.close()
                failure = error
        else:
            raise failure
        if self._tls:
            self._secure()

    def _secure(self) -> None:
        import socket
        import ssl

        with socket.socket(fileno=self._timed().detach()) as plain:
            plain.settimeout(self._time_left())
            context = ssl.create_default_context()
            self._socket = context.wrap_socket(plain, server_hostname=self._host)

    def _resolve(self) -> list[Any]:
        """In a thread, because `getaddrinfo` takes no timeout."""
        outcome: list[Any] = []

        def look_up() -> None:
            try:
                host = self._host.encode()
                outcome.append(_socket.getaddrinfo(host, self._port, 0, _socket.SOCK_STREAM))
            except OSError as error:
                outcome.append(error)

        thread = threading.Thread(target=look_up, daemon=True)
        thread.start()
        thread.join(self._time_left())
        result = outcome[0] if outcome else TimeoutError("looking up its name timed out")
        if isinstance(result, OSError):
            raise result
        return list(result)

    def _send(self, message: bytes) -> ResponseHead:
        self._timed().sendall(message)
        version, _, rest = self._line().partition(" ")
        if not version.startswith("HTTP/1."):
            raise OSError("the answer is not HTTP")
        headers = {} if version == "HTTP/1.1" else {"connection": "close"}
        while line := self._line():
            name, _, value = line.partition(":")
            headers[name.lower()] = value.strip()
            if len(headers) > 200:
                raise OSError("the answer has too many headers")
        return ResponseHead(_number(rest[:3], 10), headers)

    def _line(self) -> str:
        while (end := self._buffer.find(b"\n")) < 0:
            if len(self._buffer) > MAX_LINE:
                raise OSError("the answer is not HTTP")
            self._need_more()
        return b"".join(self._take(end + 1)).decode("latin-1").strip()

    def _take(self, size: int) -> Iterator[bytes]:
        while size:
            if not self._buffer:
                self._need_more()
            piece = bytes(self._buffer[:size])
            del self._buffer[:size]
            size -= len(piece)
            yield piece

    def _need_more(self) -> None:
        if not self._fill():
            raise ConnectionError("the connection closed before the answer was whole")

    def _fill(self) -> bool:
        data = self._timed().recv(2**16)
        self._buffer += data
        return bool(data)

    def _timed(self) -> _socket.socket:
        assert self._socket is not None
        self._socket.settimeout(self._time_left())
        return self._socket

    def _time_left(self) -> float:
        if (left := self.deadline - time.monotonic()) <= 0:
            raise TimeoutError("timed out")
        return left


def _ascii(host: str) -> str:
    return host if host.isascii() else host.encode("idna").decode()


def _number(digits: str, base: int) -> int:
    try:
        return abs(int(digits, base))
    except ValueError:
        raise OSError("the answer is not HTTP") from None
