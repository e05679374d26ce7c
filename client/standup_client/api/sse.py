"""Server-sent events, from bytes."""

from __future__ import annotations

from typing import NamedTuple


class SseMessage(NamedTuple):
    event: str
    data: bytes


class Decoder:
    """Lines end in LF or CRLF. Only bytes are split: text would also be cut at U+2028."""

    def __init__(self) -> None:
        self._partial: list[bytes] = []
        self._event = b""
        self._data: list[bytes] = []

    def feed(self, chunk: bytes) -> list[SseMessage]:
        *lines, rest = chunk.split(b"\n")
        if lines:
            lines[0] = b"".join([*self._partial, lines[0]])
            self._partial.clear()
        self._partial.append(rest)
        return [message for line in lines if (message := self._read(line.removesuffix(b"\r")))]

    def _read(self, line: bytes) -> SseMessage | None:
        if not line:
            event, data, self._event, self._data = self._event, self._data, b"", []
            name = event.decode(errors="replace") or "message"
            return SseMessage(name, b"\n".join(data)) if data else None
        field, _, value = line.partition(b":")
        if field == b"event":
            self._event = value.removeprefix(b" ")
        elif field == b"data":
            self._data.append(value.removeprefix(b" "))
        return None
