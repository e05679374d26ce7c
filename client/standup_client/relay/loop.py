"""The relay's one thread of change: it applies each event in turn, and starts what follows."""

from __future__ import annotations

import contextlib
import queue
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from standup_client.relay.core import effects
from standup_client.relay.core.apply import apply, next_deadline
from standup_client.relay.core.events import Event, Tick
from standup_client.relay.core.state import State
from standup_client.relay.sinks.connections import Connections
from standup_client.relay.sinks.handoffs import gather_handoff, push_snapshot
from standup_client.relay.sinks.rules import check_rules
from standup_client.relay.sinks.store import Store
from standup_client.relay.sinks.uplink import Uplink
from standup_client.relay.sources.polls import poll
from standup_client.relay.sources.settings import SettingsFile
from standup_client.relay.sources.surveys import survey
from standup_client.relay.threads import Emit, log, spawn
from standup_client.relay.timelines.thread import Timelines


class Loop:
    def __init__(self, name: str, state: State, store: Store) -> None:
        self.state = state
        self.stopping = threading.Event()
        self._store = store
        self._settings = SettingsFile()
        self._inbox: queue.SimpleQueue[Event] = queue.SimpleQueue()
        self.emit: Emit = self._inbox.put
        connections = Connections()
        self.timelines = Timelines(self.emit, connections)
        # Each of these effects gets a thread, which ends by emitting how it went.
        self._jobs: dict[type, Callable[[Any, Emit], None]] = {
            effects.Poll: poll,
            effects.Survey: survey,
            effects.GatherHandoff: gather_handoff,
            effects.PushSnapshot: partial(push_snapshot, connections),
            effects.Send: Uplink(name, connections).send,
            effects.CheckRules: partial(check_rules, connections),
        }

    def step(self, longest_wait: float = 1) -> None:
        """Waits for the next event or deadline, and applies it."""
        event: Event = Tick()
        wait = min(next_deadline(self.state) - time.time(), longest_wait)
        with contextlib.suppress(queue.Empty):
            event = self._inbox.get(timeout=max(wait, 0.001))
        # First, so that no event is taken under a login or a level that has just been changed.
        if settings := self._settings.news():
            self._apply(settings)
        self._apply(event)

    def drain(self) -> None:
        """Applies the events that are waiting, and saves."""
        for _ in range(self._inbox.qsize()):
            self.step()
        self._store.save(self.state, self.state.unsaved)

    def _apply(self, event: Event) -> None:
        try:
            for effect in apply(self.state, event, time.time()):
                self._start(effect)
        except Exception:
            # One event must not end the relay, and with it every other session's row.
            log.exception("%s could not be applied", type(event).__name__)

    def _start(self, effect: effects.Effect) -> None:
        if isinstance(effect, effects.AnswerHook):
            effect.reply(effect.advice)
        elif isinstance(effect, effects.FollowTimeline):
            self.timelines.follow(effect)
        elif isinstance(effect, effects.AnswerVerb):
            effect.reply(effect.answer)
        elif isinstance(effect, effects.Save):
            self._store.save(self.state, effect.changed_sessions)
        elif isinstance(effect, effects.Log):
            log.warning("%s", effect.message)
        elif isinstance(effect, effects.Leave):
            self.stopping.set()
        else:
            spawn(self._jobs[type(effect)], effect, self.emit)
