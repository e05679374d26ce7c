"""What a timeline is made of, and how much of it may leave the machine."""

from __future__ import annotations

import os
import zlib
from functools import lru_cache
from typing import NamedTuple

from standup_client.config import FACTS, FULL, SUMMARY
from standup_client.git.checkout import find_checkout, same_repo
from standup_client.redact import mask, safe_line, summary
from standup_client.text import plain

# The board keeps no more of one session, so no more are made.
MAX_ENTRIES = 5000
MAX_MESSAGE = 10_000

MAIN = ""
READ, EDIT, RUN, SEARCH = "read", "edit", "run", "search"


class Entry(NamedTuple):
    """One event. Its id comes from its source, so reading a line again duplicates nothing."""

    id: str
    kind: str
    at: float
    agent: str
    text: str | None = None
    words: int | None = None
    label: str | None = None
    call: str | None = None
    tool: str | None = None
    action: str | None = None
    path: str | None = None
    beat: str | None = None
    step: int | None = None
    ok: bool | None = None
    seconds: float | None = None
    tokens: dict[str, int] | None = None


class Agent(NamedTuple):
    id: str
    parent: str = MAIN
    call: str | None = None
    label: str | None = None
    type: str | None = None
    background: bool = False
    tokens: dict[str, int] | None = None


def as_id(text: str) -> str:
    """Another program's id, in a form that the board is sure to take."""
    if len(text) <= 100 and text.isascii() and text.isprintable():
        return text
    return f"#{zlib.crc32(text.encode(errors='backslashreplace')):x}"


def shares_less(level: str, before: str) -> bool:
    levels = (FACTS, SUMMARY, FULL)
    return levels.index(level) < levels.index(before)


class Sharing:
    """All text passes through here. What `level` does not allow comes out as None."""

    def __init__(self, level: str, root: str) -> None:
        self.level = level
        self._root = os.path.realpath(root) if root else ""
        self._checkout = find_checkout(root) if root else None
        self._folders = lru_cache(256)(self._relative)
        self._paths = lru_cache(256)(self._path)

    def label(self, text: str) -> str | None:
        return None if self.level == FACTS else summary(text) or None

    def prompt(self, text: str) -> str | None:
        return self.message(text) or self.label(text)

    def message(self, text: str) -> str | None:
        if self.level != FULL:
            return None
        room = MAX_MESSAGE + 1000  # So that the cut never spares half a key.
        lines = text.strip()[:room].splitlines()
        masked = mask("\n".join([plain(line, room) for line in lines]))
        return (masked if len(masked) <= MAX_MESSAGE else f"{masked[: MAX_MESSAGE - 1]}…") or None

    def path(self, cwd: str, path: str) -> str | None:
        """Relative to its worktree. A file outside the session's repo is not named."""
        return self._paths(cwd, path)

    def _path(self, cwd: str, path: str) -> str | None:
        folder, name = os.path.split(os.path.join(cwd or self._root, path))
        inside = self._folders(folder)
        return None if inside is None else safe_line(inside + name, 300)

    def _relative(self, folder: str) -> str | None:
        try:
            folder = os.path.realpath(folder)
            checkout = find_checkout(folder)
        except (OSError, ValueError):
            return None
        root = checkout.root if checkout and same_repo(checkout, self._checkout) else self._root
        inside = f"{folder}/".startswith(f"{root}/")
        return f"{folder}/"[len(root) + 1 :] if root and inside else None
