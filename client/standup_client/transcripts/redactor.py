"""A transcript's words and paths, masked and clipped for a timeline."""

from __future__ import annotations

import os
from functools import lru_cache

from standup_client import sharing
from standup_client.base.redact import mask, safe_line, summary
from standup_client.base.text import plain
from standup_client.git.checkout import enclosing_checkout, same_repo
from standup_client.transcripts.entries import MAIN, Entry

MAX_MESSAGE = 10_000


class Redactor:
    def __init__(self, root: str, keeps_messages: bool) -> None:
        """Whole messages are costly to mask and to hold, so they are kept only to be sent."""
        self._keeps_messages = keeps_messages
        self._root = os.path.realpath(root) if root else ""
        self._checkout = enclosing_checkout(root) if root else None
        self._folders = lru_cache(256)(self._relative)
        self._paths = lru_cache(256)(self._path)

    def line(self, text: str) -> str | None:
        return summary(text) or None

    def prompt(self, entry_id: str, at: float, text: str) -> Entry:
        return Entry(entry_id, "user", at, MAIN, self.message(text), headline=self.line(text))

    def message(self, text: str) -> str | None:
        if not self._keeps_messages:
            return None
        room = MAX_MESSAGE + 1000  # So that the cut never spares half a key.
        lines = text.strip()[:room].splitlines()
        masked = mask("\n".join([plain(line, room) for line in lines]))
        if len(masked) > MAX_MESSAGE:
            return f"{masked[: MAX_MESSAGE - 1]}…"
        return masked or None

    def path(self, cwd: str, path: str) -> str | None:
        """The path, relative to its worktree. A file outside the session's repo is not named."""
        return self._paths(cwd, path)

    def _path(self, cwd: str, path: str) -> str | None:
        folder, name = os.path.split(os.path.join(cwd or self._root, path))
        inside = self._folders(folder)
        return None if inside is None else safe_line(inside + name, 300)

    def _relative(self, folder: str) -> str | None:
        try:
            folder = os.path.realpath(folder)
            checkout = enclosing_checkout(folder)
        except (OSError, ValueError):
            return None
        root = self._root
        if checkout and same_repo(checkout, self._checkout):
            root = checkout.root
        elif checkout and sharing.is_off(folder):
            return None
        inside = f"{folder}/".startswith(f"{root}/")
        return f"{folder}/"[len(root) + 1 :] if root and inside else None
