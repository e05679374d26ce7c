"""Whether this client and a board are of one release."""

from __future__ import annotations

import re


def mismatch(client: str, board: str) -> str:
    """Says which side to upgrade, or is empty if they are of the same release."""
    if client == board:
        return ""
    older = "this machine" if _order(client) < _order(board) else "the board"
    return f"this machine has standup {client} and the board has {board}; upgrade {older}"


def _order(version: str) -> tuple[list[int], list[int]]:
    """`0.2.0.dev1` comes after `0.1.0`, and before `0.2.0`."""
    release, is_preview, preview = version.partition(".dev")
    return _numbers(release), _numbers(preview) if is_preview else [2**31]


def _numbers(text: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d{1,9}", text)]
