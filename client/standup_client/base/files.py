"""Files that other processes read or write at the same time."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable
from typing import TypeVar

MAX_CACHED_FILES = 4096

T = TypeVar("T")


def write_atomically(path: str | os.PathLike[str], data: bytes, mode: int | None = None) -> None:
    """Whole or not at all, and through a symlink. Without `mode`, a file keeps its own."""
    target = os.path.realpath(path)
    os.makedirs(os.path.dirname(target), exist_ok=True)
    if mode is None and os.path.exists(target):
        mode = os.stat(target).st_mode & 0o7777
    draft = f"{target}.{os.urandom(4).hex()}.tmp"
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    try:
        with open(os.open(draft, flags, 0o666 if mode is None else 0o600), "wb") as file:
            file.write(data)
        if mode is not None:
            os.chmod(draft, mode)
        os.replace(draft, target)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(draft)


def modified_at(path: str) -> int:
    """0 for a file that is not there."""
    try:
        return os.stat(path).st_mtime_ns
    except (OSError, ValueError):
        return 0


def version_of(path: str) -> tuple[int, ...]:
    """Differs once the file has been written or replaced. Empty for a file that is not there."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ()
    # The clock that times files is coarse, so two quick writes may have the same time.
    return status.st_mtime_ns, status.st_size, status.st_ino


def cached_until_changed(read: Callable[[str], T]) -> Callable[[str], T]:
    """Makes a function of a file's path cost one `stat` for as long as the file stays as it is."""
    latest: dict[str, tuple[tuple[int, ...], T]] = {}

    def cached(path: str) -> T:
        version = version_of(path)
        known = latest.get(path)
        if known is None or known[0] != version:
            if len(latest) >= MAX_CACHED_FILES:
                latest.clear()
            known = latest[path] = (version, read(path))
        return known[1]

    return cached
