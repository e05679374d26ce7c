"""What an agent's folder supplies, so that its transcripts can be read."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple, Protocol

from standup_client.transcripts.entries import Agent, Entry
from standup_client.transcripts.lines import LineFile
from standup_client.transcripts.redactor import Redactor
from standup_client.transcripts.tokens import TokenCounter


class Block(NamedTuple):
    """What some lines hold. Of several titles, it has the last."""

    entries: list[Entry]
    given_title: str = ""
    generated_title: str = ""


class Opening(NamedTuple):
    session_id: str
    cwd: str


class Lines(Protocol):
    """Where a session's records come from. `LineFile` says what each member does."""

    modified_at: float
    unread: int
    is_behind: bool

    def earlier(self) -> list[bytes]: ...

    def later(self) -> list[bytes]: ...

    def rest(self) -> list[bytes]: ...


class Reader(ABC):
    """Turns the lines of one session's files into entries, and counts their tokens.

    History is read backwards, a block at a time, so a line must not depend on an earlier one.
    """

    def __init__(self, folder: str, path: str, redactor: Redactor) -> None:
        """Nothing outside `folder` is read. `path` is the session's main file."""
        self.folder = folder
        self.path = path
        self.redactor = redactor
        self.counter = TokenCounter()
        # How many lines could not be read.
        self.damaged = 0

    @classmethod
    @abstractmethod
    def opening(cls, path: str, lines: Iterable[bytes]) -> Opening | None:
        """Whose transcript it is, by its first lines. None if it is in another format."""

    @abstractmethod
    def read(self, agent: str, lines: Iterable[bytes], only_totals: bool = False) -> Block:
        """Reads lines of one agent's file. With `only_totals`, only for tokens and titles."""

    def open(self) -> Lines:
        """Opens the session's own records, or raises OSError. They need not be in a text file."""
        return LineFile(self.folder, self.path)

    def new_subagent_files(self) -> dict[str, str]:
        """The path of each subagent's file that has appeared since the last call, by its id."""
        return {}

    def new_subagents(self) -> list[Agent]:
        """The subagents of which more has become known since the last call."""
        return []


def timestamp(text: str) -> float:
    """Seconds since the epoch, for a time in ISO 8601. 0 for any other text."""
    try:
        return datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp()
    except (ValueError, OverflowError):
        return 0
