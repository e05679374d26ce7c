"""A session's questions for the board, and the notices that wait for its next hook."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from standup_client.relay.protocol import Question, Touch

MAX_TOUCHES = 100
MAX_NOTICE = 1500
MAX_WAITING = 20


@dataclass
class Mailbox:
    # Questions are numbered. These are the last one asked, and the last one answered.
    asked: int = 0
    answered: int = 0
    # The board last said that it has no co-worker, so a warning is not worth waiting for.
    is_alone: bool = False
    _greeting_asked: int = 0
    _touches: dict[Touch, int] = field(default_factory=dict)
    _notices: list[tuple[str, str]] = field(default_factory=list)

    @property
    def has_question(self) -> bool:
        return self.asked > self.answered

    def ask(self, greet: bool = False, touches: Iterable[Touch] = ()) -> None:
        self.asked += 1
        if greet:
            self._greeting_asked = self.asked
        self._touches.update(dict.fromkeys(touches, self.asked))
        while len(self._touches) > MAX_TOUCHES:
            del self._touches[next(iter(self._touches))]

    def question(self, told: Iterable[str]) -> Question | None:
        if not self.has_question:
            return None
        return Question(self._greeting_asked > self.answered, list(self._touches), list(told))

    def settle(self, number: int, is_alone: bool) -> None:
        """The board has answered the questions up to this one."""
        self.answered = number
        self.is_alone = is_alone
        self._touches = {touch: asked for touch, asked in self._touches.items() if asked > number}

    def deliver(self, agent_id: str, text: str) -> None:
        self._notices = [*self._notices[1 - MAX_WAITING :], (agent_id, text[:MAX_NOTICE])]

    def collect(self, agent_id: str) -> str:
        """As many of this agent's notices as fit in one. The rest come with later hooks."""
        text = ""
        kept = []
        for reader, notice in self._notices:
            joined = f"{text}\n{notice}" if text else notice
            if reader == agent_id and len(joined) <= MAX_NOTICE:
                text = joined
            else:
                kept.append((reader, notice))
        self._notices = kept
        return text
