"""Keeping standup's own files out of git, without touching a tracked .gitignore."""

from __future__ import annotations

import os
from pathlib import Path

from standup_client.base.files import write_atomically
from standup_client.git.checkout import Checkout

_MARK = b"# standup\n"


def exclude(checkout: Checkout, patterns: list[str]) -> None:
    path, before = _read(checkout)
    added = b"".join(entry for entry in dict.fromkeys(map(_entry, patterns)) if entry not in before)
    if added:
        gap = b"\n" if before and not before.endswith(b"\n") else b""
        write_atomically(path, before + gap + added)


def include_again(checkout: Checkout, patterns: list[str]) -> None:
    path, before = _read(checkout)
    after = before
    for pattern in patterns:
        after = after.replace(_entry(pattern), b"")
    if after != before:
        write_atomically(path, after)


def _entry(pattern: str) -> bytes:
    return _MARK + os.fsencode(pattern) + b"\n"


def _read(checkout: Checkout) -> tuple[Path, bytes]:
    path = Path(checkout.common_dir, "info", "exclude")
    return path, path.read_bytes() if path.exists() else b""
