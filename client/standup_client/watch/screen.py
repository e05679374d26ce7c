"""The full-screen view: keys and events in, lines out."""

from __future__ import annotations

import os
import queue
import textwrap
import threading
import time
from collections.abc import Iterable

from standup_client import __version__
from standup_client.api.feed import Ping, StreamEvent
from standup_client.api.replica import Replica
from standup_client.base.versions import mismatch
from standup_client.watch.cells import BOLD, DIM, GREEN, RED, YELLOW, Span, cells, draw
from standup_client.watch.layout import Layout, ScreenLine, fixed
from standup_client.watch.summary import phrases
from standup_client.watch.terminal import Terminal

FRAME = 0.03
TITLE = " standup"


class Screen:
    def __init__(self, scope: str, bell: bool) -> None:
        self._replica = Replica()
        self._scope = scope
        self._bell = bell
        self._colour = not os.environ.get("NO_COLOR")
        self._query = ""
        self._typing = False
        self._unfolded = False
        self._top = 0
        self._page = 1
        # Kept for as long as only time passes.
        self._laid_out: tuple[int, list[Span], list[ScreenLine]] | None = None

    def run(self, events: Iterable[StreamEvent]) -> None:
        inbox: queue.SimpleQueue[StreamEvent | Exception] = queue.SimpleQueue()
        with Terminal() as terminal:

            def listen() -> None:
                try:
                    for item in events:
                        inbox.put(item)
                        terminal.wake()
                except Exception as error:
                    inbox.put(error)
                    terminal.wake()

            threading.Thread(target=listen, daemon=True).start()
            while True:
                terminal.paint(self.render(*terminal.size()))
                time.sleep(FRAME)
                if not all(map(self.press, terminal.wait(1))):
                    return
                while not inbox.empty():
                    if isinstance(item := inbox.get(), Exception):
                        raise item
                    if self.hear(item) and self._bell:
                        terminal.write("\a")

    def hear(self, event: StreamEvent) -> bool:
        """True if something has just begun to need the viewer."""
        replica = self._replica
        started, alerts = bool(replica.owner), set(replica.alerts)
        changes = replica.apply(event)
        if not isinstance(event, Ping):
            self._laid_out = None
        begun = any(
            after and after.view.needs_you and not (before and before.view.needs_you)
            for before, after in changes
        )
        return started and (begun or not alerts.issuperset(replica.alerts))

    def press(self, key: str) -> bool:
        """False to quit."""
        self._laid_out = None
        steps = {"up": -1, "down": 1, "page up": -self._page, "page down": self._page}
        steps.update(home=-self._top, end=2**30)
        if not self._typing:
            aliases = {"k": "up", "j": "down", "b": "page up", " ": "page down"}
            key = {**aliases, "g": "home", "G": "end"}.get(key, key)
        if key in steps:
            self._top += steps[key]
        elif key == "escape":
            self._query, self._typing = "", False
        elif self._typing:
            self._type(key)
        elif key == "/":
            self._typing = True
        elif key == "a":
            self._unfolded = not self._unfolded
        elif key == "q":
            return False
        return True

    def render(self, width: int, height: int) -> list[str]:
        if self._laid_out is None or self._laid_out[0] != width:
            layout = Layout(self._replica, width, self._query, self._unfolded)
            tally = [Span(f"  {text}", style) for text, style in phrases(self._replica.counts)]
            # A count that does not fit is left out whole.
            while cells("".join(span.text for span in tally)) > max(width - len(TITLE), 0):
                tally.pop()
            self._laid_out = (width, tally, self._upgrade_advice(width) + layout.lines())
        _, tally, lines = self._laid_out
        self._page = max(height - 2, 1)
        self._top = max(min(self._top, len(lines) - self._page), 0)
        now = self._replica.now()
        body = [line(now) for line in lines[self._top : self._top + self._page]]
        body += [[]] * (self._page - len(body))
        screen = [[Span(TITLE, BOLD), *tally], *body, self._footer(len(lines))]
        return [draw(spans, width, self._colour) for spans in screen[:height]]

    def _upgrade_advice(self, width: int) -> list[ScreenLine]:
        advice = mismatch(__version__, self._replica.version)
        lines = textwrap.wrap(advice, max(width - 1, 1))
        return [fixed(Span(f" {line}", YELLOW)) for line in lines]

    def _type(self, key: str) -> None:
        self._top = 0
        if key == "enter":
            self._typing = False
        elif key == "backspace":
            self._query = self._query[:-1]
        elif len(key) == 1 and key.isprintable():
            self._query += key

    def _footer(self, total: int) -> list[Span]:
        liveness = {
            True: Span(" ● live", GREEN),
            False: Span(" ✕ not live, reconnecting", f"{BOLD};{RED}"),
            None: Span(" ○ connecting", DIM),
        }[self._replica.live]
        if self._typing or self._query:
            keys = Span(f"  /{self._query}{'▏' * self._typing}", BOLD)
        else:
            keys = Span("  j k scroll  / filter  q quit", DIM)
        last = min(self._top + self._page, total)
        position = f"  {self._top + 1}-{last} of {total}" if total > self._page else ""
        return [liveness, keys, Span(f"{position}  {self._scope}", DIM)]
