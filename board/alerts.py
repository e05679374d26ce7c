"""What waits on a person and is not a session. Layers raise alerts; every view shows them."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Alert:
    id: str
    owner: str
    repo: str
    repo_id: str
    title: str
    waiting_for: str
    since: float
    # Where on the page it is dealt with, such as `?view=items&item=7`.
    link: str

    def is_in(self, repo: str | None) -> bool:
        return repo in (None, self.repo, self.repo_id)


class Alerts:
    """In memory only: whoever raised one raises it again after a restart."""

    def __init__(self, scope: Callable[[str], str]) -> None:
        self._scope = scope
        self._open: defaultdict[str, dict[str, Alert]] = defaultdict(dict)
        self._listeners: list[Callable[[Alert, bool], None]] = []
        self._audience: list[Callable[[str, str], None]] = []

    def listen(self, listener: Callable[[Alert, bool], None]) -> None:
        """It is called with each alert that changes, and whether it is still open."""
        self._listeners.append(listener)

    def hear_news(self, listener: Callable[[str, str], None]) -> None:
        self._audience.append(listener)

    def seen_by(self, owner: str, repo: str | None = None) -> list[Alert]:
        return [alert for alert in self._open[self._scope(owner)].values() if alert.is_in(repo)]

    def put(self, alert: Alert) -> None:
        open_alerts = self._open[self._scope(alert.owner)]
        if open_alerts.get(alert.id) != alert:
            open_alerts[alert.id] = alert
            for listener in self._listeners:
                listener(alert, True)

    def clear(self, owner: str, alert_id: str) -> None:
        if alert := self._open[self._scope(owner)].pop(alert_id, None):
            for listener in self._listeners:
                listener(alert, False)

    def announce(self, owner: str, news: str) -> None:
        """Worth a notification, though it waits on nobody."""
        for listener in self._audience:
            listener(owner, news)
