"""Long texts, cut to fit in a request."""

from __future__ import annotations

import os
import re
from pathlib import Path

_CONTROLS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f]")


def head(text: str, limit: int) -> str:
    """At most `limit` bytes, and a line that says so if there were more."""
    data = _encoded(text)
    rest = "\n[The rest is cut.]" if len(data) > limit else ""
    return data[:limit].decode(errors="ignore") + rest


def tail(text: str, limit: int) -> str:
    data = _encoded(text)
    start = "[The start is cut.]\n" if len(data) > limit else ""
    return start + data[-limit:].decode(errors="ignore")


def read_end(path: Path, limit: int) -> str:
    with path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - limit, 0))
        return file.read().decode(errors="replace")


def _encoded(text: str) -> bytes:
    return _CONTROLS.sub("", text).encode(errors="replace")
