"""A session's questions for the board, and the notices that wait for its next hook."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

MAX_TOUCHES = 100
MAX_NOTICE = 1500
MAX_WAITING = 20


class Touch(NamedTuple):
    path: str
    digest: str
    agent_id: str | None
    edited: bool


class Question(NamedTuple):
    number: int
    greet: bool
    touches: list[Touch]


@dataclass
class Mailbox:
    asked: int = 0
    answered: int = 0
    # The board last said that it has no co-worker, so a warning is not worth waiting for.
    alone: bool = False
    _greet_at: int = 0
    _touches: dict[Touch, int] = field(default_factory=dict)
    _notices: list[tuple[str, str]] = field(default_factory=list)

    def ask(self, greet: bool = False, touches: list[Touch] | None = None) -> None:
        self.asked += 1
        if greet:
            self._greet_at = self.asked
        self._touches.update(dict.fromkeys(touches or (), self.asked))
        while len(self._touches) > MAX_TOUCHES:
            del self._touches[next(iter(self._touches))]

    def question(self) -> Question | None:
        if self.asked == self.answered:
            return None
        return Question(self.asked, self._greet_at > self.answered, list(self._touches))

    def settle(self, question: Question, alone: bool) -> None:
        self.answered, self.alone = question.number, alone
        self._touches = {touch: at for touch, at in self._touches.items() if at > question.number}

    def deliver(self, agent_id: str, text: str) -> None:
        self._notices = [*self._notices[1 - MAX_WAITING :], (agent_id, text[:MAX_NOTICE])]

    def collect(self, agent_id: str) -> str:
        """As many of this agent's notices as fit in one. The rest come with later hooks."""
        text, kept = "", []
        for reader, notice in self._notices:
            joined = f"{text}\n{notice}" if text else notice
            if reader == agent_id and len(joined) <= MAX_NOTICE:
                text = joined
            else:
                kept.append((reader, notice))
        self._notices = kept
        return text
