"""A file of lines that is still being written, read outwards from where it ended."""

from __future__ import annotations

import io
import os
import stat
from collections import deque
from typing import BinaryIO

BLOCK = 256 * 1024
# Parsing a line takes several times its size in memory. A longer one counts as damaged.
MAX_LINE = 8 * 2**20
# This much of what was read last is compared again, to notice a file rewritten in place.
MARK = 512

_TOO_LONG = b"too long\n"


class Replaced(Exception):
    """The file no longer holds what was read from it."""


def open_within(folder: str, path: str) -> BinaryIO:
    """Only a regular file, and through no symlink that leads out of the folder."""
    real = os.path.realpath(path)
    if not real.startswith(os.path.join(os.path.realpath(folder), "")):
        raise PermissionError(0, f"it leads out of {folder}", path)
    if not stat.S_ISREG(os.stat(real).st_mode):
        raise OSError(0, "it is not a regular file", path)
    return _open(real)


def last_lines(path: str) -> list[bytes]:
    """The lines in the file's last block. The first may be cut short."""
    try:
        with open(path, "rb") as file:
            file.seek(max(os.fstat(file.fileno()).st_size - BLOCK, 0))
            return file.read(BLOCK).split(b"\n")
    except (OSError, ValueError):
        return []


def _open(path: str) -> BinaryIO:
    return open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb", buffering=0)


class _Fragment:
    """The part of a line that has been read so far."""

    def __init__(self) -> None:
        self._pieces: deque[bytes] = deque()
        self._size = 0

    def add(self, piece: bytes, in_front: bool = False) -> None:
        self._size += len(piece)
        if self._size > MAX_LINE:
            self._pieces.clear()
        else:
            (self._pieces.appendleft if in_front else self._pieces.append)(piece)

    def take(self) -> bytes:
        line = _TOO_LONG if self._size > MAX_LINE else b"".join(self._pieces)
        self._pieces, self._size = deque(), 0
        return line


class LineFile:
    """`earlier` and `later` each read one block, and return the lines that it completes."""

    def __init__(self, folder: str, path: str, from_start: bool = False) -> None:
        with open_within(folder, path) as file:
            status = os.fstat(file.fileno())
            self._end = 0 if from_start else status.st_size
            self._mark = os.pread(file.fileno(), min(MARK, self._end), max(self._end - MARK, 0))
        self._path = os.path.realpath(path)
        self._inode = status.st_ino
        self.modified_at = status.st_mtime
        # How many bytes `earlier` has yet to read.
        self.unread = self._end
        self.is_behind = False
        self._last = _Fragment()
        # Until a newline is found, all that `earlier` reads belongs to the half-written last line.
        self._first = _Fragment() if not self.unread else self._last

    def earlier(self) -> list[bytes]:
        size = min(BLOCK, self.unread)
        self.unread -= size
        block = self._read(self.unread, size)
        if len(block) < size:
            raise Replaced
        lines = io.BytesIO(block).readlines()
        if not lines[-1].endswith(b"\n"):
            self._first.add(lines.pop(), in_front=True)
        if lines:
            if self._first is self._last:
                self._first = _Fragment()
            else:
                lines.append(self._first.take())
            if self.unread:
                self._first.add(lines.pop(0))
        elif not self.unread and self._first is not self._last:
            lines.append(self._first.take())
        return lines

    def later(self) -> list[bytes]:
        self.is_behind = False
        try:
            status = os.stat(self._path)
        except OSError:
            return []
        seen = (self._inode, self._end, self.modified_at)
        if (status.st_ino, status.st_size, status.st_mtime) == seen:
            return []
        if self.unread and self._first is self._last:
            return []
        known = len(self._mark)
        data = self._read(self._end - known, known + BLOCK)
        if not data.startswith(self._mark):
            raise Replaced
        self._end, self._mark = self._end + len(data) - known, data[-MARK:]
        self.modified_at, self.is_behind = status.st_mtime, self._end < status.st_size
        lines = io.BytesIO(data[known:]).readlines()
        rest = lines.pop() if lines and not lines[-1].endswith(b"\n") else b""
        if lines:
            self._last.add(lines[0])
            lines[0] = self._last.take()
        self._last.add(rest)
        return lines

    def rest(self) -> list[bytes]:
        """The last line, of a file that will never get its newline."""
        return [self._last.take()]

    def _read(self, offset: int, size: int) -> bytes:
        try:
            with _open(self._path) as file:
                if os.fstat(file.fileno()).st_ino != self._inode:
                    raise Replaced
                return os.pread(file.fileno(), size, offset)
        except OSError:
            raise Replaced from None
