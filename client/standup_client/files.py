"""Files that other processes read or write at the same time."""

from __future__ import annotations

import contextlib
import os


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
