"""How an optional part of the product takes part in the relay."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Union

from standup_client.agents.events import Advice, Event
from standup_client.relay.session import Session
from standup_client.relay.state import State
from standup_client.shapes import Fields

# It answers with JSON, or with bytes as they are.
Verb = Callable[[Fields], Union[Mapping[str, object], bytes]]


class Layer:
    def __init__(self, state: State) -> None:
        self.state = state

    def verbs(self) -> dict[str, Verb]:
        """What it answers to `control.ask`. Each is called without the lock."""
        return {}

    def observe(self, session: Session, event: Event) -> None:
        """Called with the lock held, after the event has been applied. The agent is waiting."""

    def advise(self, session: Session, event: Event, deadline: float) -> Advice | None:
        """Called without the lock. It may wait until `deadline`, by `time.monotonic`."""
        return None

    def run(self) -> None:
        """Its own thread, until `state.stopping` is set."""

    def is_busy(self) -> bool:
        """Whether the relay must stay for it, although no session is left."""
        return False
