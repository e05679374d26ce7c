"""What has been said on an item, and how much of it a runner's agents are given.

It is read from the item's history, which outlasts a retry, a lost session and a restart. An agent
does what it is told, so it is given only words that its runner's owner wrote or has seen.
"""

from typing import Literal, NamedTuple

from board.items.fields import MAX_PROSE
from board.items.model import HistoryEntry, Item, ItemState
from board.items.store import ItemStore

# Of all the messages in one prompt, in characters.
MAX_LENGTH = 10 * MAX_PROSE

MessageKind = Literal["note", "question", "answer", "changes", "approval"]

# Enough of an entry's text to hold the names of the fields that an edit changed.
_OPENING = 200
_JOB_STARTS = ("plan_started", "work_started", "review_started")


class Message(NamedTuple):
    kind: MessageKind
    # The person who wrote it, or None for an agent.
    author: str | None
    text: str


class Conversation:
    """An item's history, as it concerns the runner of one owner."""

    def __init__(self, history: list[HistoryEntry], owner: str) -> None:
        self._history = history
        self._owner = owner
        own = [entry for entry in history if self._is_by_owner(entry)]
        self._last_go_ahead = max((e.number for e in own if _is_go_ahead(e)), default=0)
        self._last_answer = max((e.number for e in own if e.kind == "answered"), default=0)

    @classmethod
    async def read(cls, store: ItemStore, item: Item, owner: str) -> "Conversation":
        rows = await store.history(item, item.version + 1, item.version, _OPENING)
        return cls([entry.replace(body=opening) for entry, opening in rows], owner)

    def seen_messages(self) -> list[HistoryEntry]:
        """The entries whose words an agent may be given, oldest first."""
        return [entry for entry in self._history if _kind_of(entry) and self._is_seen(entry)]

    def needs_go_ahead(self) -> bool:
        """Whether a teammate has said something that the owner has yet to see.

        What an agent says holds nothing up: it is left out until the owner's next go-ahead.
        """
        return any(
            _kind_of(entry) and entry.by.is_person and not self._is_seen(entry)
            for entry in self._history
        )

    def changed_during_job(self) -> bool:
        """Whether the newest job's agent was started too early to hear all that it should."""
        start = max((e.number for e in self._history if e.kind in _JOB_STARTS), default=0)
        return any(_is_instruction(entry) for entry in self._history if entry.number > start)

    def _is_seen(self, entry: HistoryEntry) -> bool:
        if self._is_by_owner(entry) or entry.number < self._last_go_ahead:
            return True
        if _kind_of(entry) == "question" and entry.number < self._last_answer:
            return True
        return entry.by.by_runner and entry.by.owner == self._owner

    def _is_by_owner(self, entry: HistoryEntry) -> bool:
        return entry.by.is_person and entry.by.owner == self._owner


async def load_messages(store: ItemStore, item: Item, entries: list[HistoryEntry]) -> list[Message]:
    """Read as many of these entries as fit in a prompt: people's first, and then the newest."""
    fitting = []
    room = MAX_LENGTH
    for entry in sorted(entries, key=lambda e: (e.by.is_person, e.number), reverse=True):
        room -= min(entry.size, MAX_PROSE)
        if room >= 0:
            fitting.append(entry)

    messages = []
    for entry in sorted(fitting, key=lambda e: e.number):
        kind = _kind_of(entry)
        assert kind is not None
        _, text = await store.entry(item, entry.number, MAX_PROSE)
        messages.append(Message(kind, entry.by.owner if entry.by.is_person else None, text))
    return messages


def _kind_of(entry: HistoryEntry) -> MessageKind | None:
    """What sort of message an entry is, or None if it says nothing to later agents."""
    if not entry.size:
        return None
    if entry.kind == "answered":
        return "answer"
    if entry.verdict == "changes":
        return "changes"
    if entry.verdict == "approve" and entry.by.is_person:
        return "approval"
    if entry.state is ItemState.STUCK:
        return "question"
    if entry.kind in ("note", "moved", "released") and not entry.by.by_runner:
        return "note"
    return None


def _is_go_ahead(entry: HistoryEntry) -> bool:
    return entry.kind == "started" or entry.state is ItemState.READY


def _is_instruction(entry: HistoryEntry) -> bool:
    """Whether an entry may change what the work should be. Approving a commit does not."""
    if entry.kind == "edited":
        return not {"title", "body"}.isdisjoint(entry.body.split(", "))
    if entry.kind == "code_review" and entry.verdict == "approve":
        return False
    return entry.by.is_person and _kind_of(entry) is not None
