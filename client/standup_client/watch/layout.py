"""What the screen says, in the page's order: who needs you, who collides, who does what."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from standup_client.api.feed import Alert
from standup_client.api.replica import Replica
from standup_client.api.rows import Group, Key, Overlap, Row, grouped, in_order
from standup_client.base.text import age, count, short_id
from standup_client.watch.cells import BOLD, CYAN, DIM, MAGENTA, RED, YELLOW, Span, cells, clip
from standup_client.watch.summary import STATES, THEIRS

STALE_AFTER = 15 * 60
WIDE = 150
# The cells that a state and its age take.
LEAD = 19
MAX_PAIRS = 6
MAX_SUBAGENTS = 5

# Called with the time, and only for the lines that are on screen.
ScreenLine = Callable[[float], list[Span]]


class Layout:
    def __init__(self, replica: Replica, width: int, query: str, unfolded: bool) -> None:
        self._replica, self._width = replica, width
        self._wanted = query.lower().split()
        rows = in_order(filter(self._matches, replica.rows.values()))
        self._rows = [row for row in rows if unfolded or self._wanted or not row.dormant]
        self._folded = len(rows) - len(self._rows)
        self._main = max((width - LEAD) * 3 // 5, 10) if width < WIDE else width - 103

    def lines(self) -> list[ScreenLine]:
        lines = [*self._needs_you(), *self._overlaps()]
        for group, entries in grouped(self._rows):
            lines += self._group(group, entries)
        if self._folded:
            quiet = f" {count(self._folded, 'session')} quiet for 4 hours; press a to show"
            lines += [fixed(), fixed(Span(quiet, DIM))]
        return lines or [fixed(), fixed(Span(f" {self._emptiness()}", DIM))]

    def _emptiness(self) -> str:
        if self._wanted:
            return "Nothing matches. Esc clears the filter."
        advice = 'No sessions. Run "standup init --global", then start an agent.'
        return advice if self._replica.live else ""

    def _matches(self, row: Row) -> bool:
        """Whether each word of the filter is among the row's words or in one of its paths."""
        missing = [word for word in self._wanted if word not in row.view.words]
        if not missing:
            return True
        paths = "\n".join(row.files).lower()
        return all(word in paths for word in missing)

    def _needs_you(self) -> list[ScreenLine]:
        urgent = [_as_alert(row) for row in self._rows if row.view.needs_you]
        for alert in self._replica.alerts.values():
            if all(word in alert.words for word in self._wanted):
                urgent.append(alert)
        urgent.sort(key=lambda alert: (alert.since, alert.id))
        return _section("Needs you", RED, [partial(self._urgent, alert) for alert in urgent])

    def _urgent(self, alert: Alert, now: float) -> list[Span]:
        room = self._width - LEAD
        reason = clip(alert.waiting_for or "an answer", room // 2)
        place = clip(f" · {alert.repo}", room // 3)
        return [
            *_lead("needs_you", now - alert.since),
            Span(reason, BOLD),
            Span(" · ", DIM),
            Span(clip(alert.title, room - cells(f"{reason} · {place}"))),
            Span(place, DIM),
        ]

    def _overlaps(self) -> list[ScreenLine]:
        found = _pairs(self._rows)
        shown = found if self._wanted else found[:MAX_PAIRS]
        more = f"{len(shown)} of {len(found)} pairs; /is:overlap shows all" * (shown != found)
        lines = [line for row, overlap in shown for line in self._pair(row, overlap)]
        return _section("Overlaps", YELLOW, lines, more)

    def _pair(self, row: Row, overlap: Overlap) -> Iterator[ScreenLine]:
        other = self._replica.rows.get(overlap.key)
        second = other.name if other else short_id(overlap.session_id)
        room = self._width - len(" ⇄  and ")
        first = clip(row.name, max(room // 2, room - cells(second)))
        rest = overlap.file_count - len(overlap.files[:3])
        what = ["same worktree"] * overlap.same_worktree + list(overlap.files[:3])
        files = ", ".join(what) + (f" +{rest}" if rest else "")
        yield fixed(Span(" ⇄ ", YELLOW), Span(first), Span(" and ", DIM), Span(second))
        yield fixed(Span(f"   {files}", YELLOW), Span(f" · {row.repo}", DIM))

    def _group(self, group: Group, entries: list[tuple[Row, int]]) -> list[ScreenLine]:
        lines: list[ScreenLine] = []
        for row, depth in entries:
            if group.kind == "parked":
                lines += self._parked(row)
            else:
                lines += self._session_lines(row, depth, with_repo=group.kind != "repo")
        return _section(group.title, MAGENTA if group.kind == "parked" else "", lines, group.aside)

    def _session_lines(self, row: Row, depth: int, with_repo: bool) -> Iterator[ScreenLine]:
        yield partial(self._session, row, depth, with_repo)
        doing = _doing(row)
        if doing or self._width < WIDE:
            yield fixed(*self._second_line(row, doing, with_repo))
        labels = [subagent.label for subagent in row.subagents[:MAX_SUBAGENTS]]
        if len(row.subagents) > MAX_SUBAGENTS:
            labels.append(f"and {len(row.subagents) - MAX_SUBAGENTS} more")
        for label in labels:
            yield fixed(Span("", width=LEAD), Span(f"↳ {label}", DIM))

    def _session(self, row: Row, depth: int, with_repo: bool, now: float) -> list[Span]:
        topic = Span(("↳ " if depth else "") + row.name, _tone(row, now))
        place = row.branch_and_pull_request
        lead = _lead(row.state, now - row.state_since, row.owner != self._replica.owner)
        if self._width < WIDE:
            return [*lead, topic._replace(width=self._main), Span(f"  {place}", CYAN)]
        return [
            *lead,
            topic._replace(width=self._main),
            Span(f"  {place}", CYAN, 36),
            Span(f"  {self._who(row, with_repo)}", DIM, 37),
            Span(f"  {row.handle}", DIM),
        ]

    def _second_line(self, row: Row, doing: str, with_repo: bool) -> list[Span]:
        if self._width >= WIDE:
            return [Span("", width=LEAD), Span(doing, DIM)]
        who = Span(f"  {self._who(row, with_repo)}", DIM)
        return [Span("", width=LEAD), Span(doing, DIM, self._main), who]

    def _parked(self, row: Row) -> Iterator[ScreenLine]:
        yield partial(self._session, row, 0, True)
        yield fixed(
            Span("", width=LEAD),
            Span(f"standup resume {row.handle}", BOLD),
            Span(f" · {row.parked_because} · {row.repo}", DIM),
        )

    def _who(self, row: Row, with_repo: bool = False) -> str:
        agent = row.agent or (row.type if row.type not in ("agent", "done", "parked") else "")
        names = [row.repo * with_repo, row.owner.partition("@")[0] * self._replica.team]
        return " ".join(filter(None, [*names, f"{agent}@{row.machine}".lstrip("@")]))


def _section(title: str, style: str, lines: list[ScreenLine], aside: str = "") -> list[ScreenLine]:
    heading = fixed(Span(f" {title}", f"{BOLD};{style}".rstrip(";")), Span(f"  {aside}", DIM))
    return [fixed(), heading, *lines] if lines else []


def _as_alert(row: Row) -> Alert:
    place = f"{row.repo} on {row.machine}"
    return Alert(row.session_id, place, row.name, row.waiting_for, row.state_since)


def _pairs(rows: Iterable[Row]) -> list[tuple[Row, Overlap]]:
    """Each overlap once, although both of its rows list it."""
    found: dict[frozenset[Key], tuple[Row, Overlap]] = {}
    for row in rows:
        for overlap in row.overlaps:
            found.setdefault(frozenset((row.key, overlap.key)), (row, overlap))
    return list(found.values())


def _doing(row: Row) -> str:
    step = "" if row.current_step.removeprefix("CLAIMED: ") in row.claims else row.current_step
    asking = row.waiting_for if row.state == "needs_you" else ""
    activity = "" if asking.endswith(row.activity) else row.activity
    claims = [f"[{item}]" for item in row.claims]
    return " · ".join(filter(None, [asking, *claims, step, activity]))


def _lead(state: str, seconds: float, theirs: bool = False) -> list[Span]:
    shape, word, style = STATES.get(state, ("?", state, ""))
    word = THEIRS.get(state, word) if theirs else word
    return [Span(f" {shape} {word}", style, 14), Span(f"{age(seconds):>3}", DIM, 5)]


def fixed(*spans: Span) -> ScreenLine:
    return lambda _: list(spans)


def _tone(row: Row, now: float) -> str:
    said_at = row.narrative_updated_at
    return DIM if said_at and now - said_at > STALE_AFTER else ""
