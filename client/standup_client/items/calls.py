"""Calling the board's operations."""

from __future__ import annotations

from collections.abc import Mapping

from standup_client.api.board import Board
from standup_client.base.loose import Fields

TIMEOUT = 10.0


def operate(board: Board, name: str, request: Mapping[str, object]) -> Fields:
    given = {key: value for key, value in request.items() if value is not None}
    return Fields(board.call("POST", f"/ops/{name}", given, TIMEOUT))


def whole_item(board: Board, id: int, with_texts: bool) -> Fields:
    """With all of its history, and if wanted each entry's whole text."""
    item = page = operate(board, "get_item", {"id": id, "limit": 200})
    history = page.children("history")
    while page.children("history") and (oldest := history[0].number("number")) > 1:
        page = operate(board, "get_item", {"id": id, "limit": 200, "before": oldest})
        history = page.children("history") + history
    entries = [whole_entry(board, id, entry) if with_texts else entry for entry in history]
    return Fields({**item.raw, "history": [entry.raw for entry in entries]})


def whole_entry(board: Board, id: int, entry: Fields) -> Fields:
    if (size := entry.number("size")) <= len(entry.text("body")):
        return entry
    request = {"id": id, "artifact": entry.number("number"), "limit": size}
    return operate(board, "get_artifact", request)
