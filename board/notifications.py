"""Tells a person who is away from the board, through apprise. Never with a prompt's words."""

import logging
import queue
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

from quart import Quart

from board.alerts import Alert
from board.core import Services, in_background
from board.errors import StartupError
from board.loops import repeat
from board.presence.model import PARKED, Key, Session, SessionState
from board.presence.rows import Row
from board.settings import LOCAL_OWNER

AFTER = 30
CHECK_EVERY = 1.0
MAX_QUEUED = 100

log = logging.getLogger(__name__)


class Notifier:
    """Decides what is worth a notification, once per episode."""

    def __init__(self, board: Services, send: Callable[[str, str], None]) -> None:
        self._board = board
        self._send = send
        settings = board.settings
        named = settings.standup_notify_owner and settings.standup_notify_owner.lower()
        self._owner = named or (None if settings.standup_team else LOCAL_OWNER)
        self._waiting: dict[Key, Row] = {}
        self._told: dict[Key, float] = {}
        self._alerts: dict[str, float] = {}
        # Whatever was due before now was told by the server that ran before this one.
        self._started_at = board.clock()
        for row in board.roster.rows(self._owner or LOCAL_OWNER):
            self._track(row)
        board.roster.listen(self._on_change)
        board.alerts.listen(self._on_alert)
        board.alerts.hear_news(lambda owner, news: self._tell(owner, "standup", news))

    def check(self) -> None:
        now = self._board.clock()
        for key, row in list(self._waiting.items()):
            since = row.shown.since
            if now - since < AFTER:
                continue
            del self._waiting[key]
            already = since + AFTER <= max(self._started_at, self._told.get(key, 0))
            self._told[key] = now
            # A usage limit has been told of as parked work.
            if not already and not self._board.roster.row(key.parked):
                what = row.session.waiting_for or "an answer"
                self._tell(key.owner, f"{row.session.repo} needs you", _where(row.session, what))

    async def keep_checking(self) -> None:
        await repeat(CHECK_EVERY, self.check)

    def _on_change(self, before: Row | None, after: Row | None) -> None:
        if after is None:
            assert before is not None
            self._waiting.pop(before.session.key, None)
            self._told.pop(before.session.key, None)
            return
        self._track(after)
        session = after.session
        if session.type == PARKED and before is None:
            reason = (session.handoff and session.handoff.reason) or "parked"
            self._tell(session.owner, f"{session.repo}: work is parked", _where(session, reason))

    def _track(self, row: Row) -> None:
        if row.shown.state is SessionState.NEEDS_YOU:
            self._waiting[row.session.key] = row
        else:
            self._waiting.pop(row.session.key, None)

    def _on_alert(self, alert: Alert, is_open: bool) -> None:
        if not is_open:
            self._alerts.pop(alert.id, None)
        elif self._alerts.get(alert.id) != alert.since and alert.since >= self._started_at:
            self._alerts[alert.id] = alert.since
            self._tell(
                alert.owner, f"{alert.repo} needs you", f"{alert.waiting_for}: {alert.title}"
            )

    def _tell(self, owner: str, title: str, body: str) -> None:
        if self._owner in (None, owner):
            self._send(_inert(title), _inert(body))


class Service:
    """One destination, with a thread of its own, so that its failure delays nothing."""

    def __init__(self, destination: Any) -> None:
        self._destination = destination
        self._queue: queue.Queue[tuple[str, str] | None] = queue.Queue(MAX_QUEUED)
        threading.Thread(target=self._deliver, daemon=True).start()

    def send(self, message: tuple[str, str] | None) -> None:
        """None ends its thread."""
        with suppress(queue.Full):
            self._queue.put_nowait(message)

    def _deliver(self) -> None:
        import apprise

        sender = apprise.Apprise(self._destination)
        for title, body in iter(self._queue.get, None):
            try:
                was_sent = bool(sender.notify(body, title, body_format=apprise.NotifyFormat.TEXT))
            except Exception:
                was_sent = False  # Not logged in full: its message may quote the secret URL.
            if not was_sent:
                log.warning("a notification to %s failed", self._destination.service_name)


def _where(session: Session, what: str) -> str:
    branch = f", branch {session.active_branch}" if session.active_branch else ""
    return f"{what} ({session.agent or 'a session'} on {session.machine}{branch})"


def _inert(text: str) -> str:
    """A branch named `@everyone` must not page a whole chat."""
    return text.replace("@", "@\N{ZERO WIDTH SPACE}").replace("<!", "<\N{ZERO WIDTH SPACE}!")


def _services(urls: str) -> list[Service]:
    import apprise  # Slow to import, and most boards never need it.

    # Its own messages can quote a URL, and these URLs hold secrets.
    logging.getLogger("apprise").setLevel(logging.CRITICAL)
    destinations = apprise.Apprise()
    if not destinations.add(urls):
        raise StartupError("bad setting: STANDUP_NOTIFY_URLS: apprise cannot use one of these URLs")
    return [Service(destination) for destination in destinations]


@asynccontextmanager
async def layer(app: Quart, board: Services) -> AsyncIterator[None]:
    if board.settings.standup_notify_urls is None:
        yield
        return
    services = _services(board.settings.standup_notify_urls.get_secret_value())

    def send(title: str, body: str) -> None:
        for service in services:
            service.send((title, body))

    async with in_background(Notifier(board, send).keep_checking()):
        yield
    for service in services:
        service.send(None)
