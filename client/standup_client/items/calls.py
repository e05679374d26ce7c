"""Calling the board's operations, and reading their answers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeVar

from standup_client.api.board import Board, Json
from standup_client.base import typed
from standup_client.base.errors import SEE_DOCTOR, Unconfirmed
from standup_client.items.protocol import Card, CardPage, Details, Entry, HistoryPage

TIMEOUT = 10.0
# The most cards or entries that the board gives in one answer.
PAGE_SIZE = 200

T = TypeVar("T")


class WholeItem(NamedTuple):
    card: Card
    details: Details
    history: list[Entry]
    # All of that as the board sent it, with the fields that no record has.
    json: Json


def operate(board: Board, name: str, request: Mapping[str, object]) -> Json:
    """Run an operation. Fields that are None are left out of the request."""
    given = {key: value for key, value in request.items() if value is not None}
    return board.call("POST", f"/ops/{name}", given, TIMEOUT)


def read(record: type[T], answer: object) -> T:
    """Decode an answer of the board's, or a part of one."""
    try:
        return typed.decode(record, answer)
    except typed.Malformed as problem:
        raise Unconfirmed(f"cannot read the board's answer ({problem}); {SEE_DOCTOR}") from None


def list_cards(board: Board, request: Mapping[str, object]) -> Iterator[object]:
    """Yield the JSON of every card that `list_items` finds, from all of its pages."""
    cursor = None
    while True:
        answer = operate(board, "list_items", {**request, "limit": PAGE_SIZE, "cursor": cursor})
        page = read(CardPage, answer)
        yield from page.items
        if not page.cursor:
            return
        cursor = page.cursor


def whole_item(board: Board, id: int, with_texts: bool) -> WholeItem:
    """Fetch an item with all of its history, and if wanted each entry's whole text."""
    request = {"id": id, "limit": PAGE_SIZE}
    answer = operate(board, "get_item", request)
    page = read(HistoryPage, answer).history
    sent = page
    while len(page) == PAGE_SIZE:
        oldest = read(Entry, page[0]).number
        earlier = operate(board, "get_item", {**request, "before": oldest})
        page = read(HistoryPage, earlier).history
        sent = page + sent

    history = [read(Entry, each) for each in sent]
    for index, entry in enumerate(history):
        if with_texts and entry.is_cut:
            sent[index] = whole_entry(board, id, entry)
            history[index] = read(Entry, sent[index])
    json = {**answer, "history": sent}
    return WholeItem(read(Card, answer), read(Details, answer), history, json)


def whole_entry(board: Board, id: int, entry: Entry) -> Json:
    """Fetch an entry again, with all of its text."""
    return operate(board, "get_artifact", {"id": id, "artifact": entry.number, "limit": entry.size})
