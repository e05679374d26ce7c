"""What the screen says, in the page's order: who needs you, who collides, who does what."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from standup_client.api.feed import Alert, Model
from standup_client.api.rows import Overlap, Row, by_repo, nested
from standup_client.base.text import age, count, short_id
from standup_client.watch.cells import BOLD, CYAN, DIM, MAGENTA, RED, YELLOW, Span, cells, clip
from standup_client.watch.summary import STATES, THEIRS, pairs

STALE_AFTER = 15 * 60
WIDE = 150
# The cells that a state and its age take.
LEAD = 19
MAX_PAIRS = 6

# Called with the time, and only for the lines that are on screen.
Line = Callable[[float], list[Span]]


class Layout:
    def __init__(self, model: Model, width: int, query: str, unfolded: bool) -> None:
        self._model, self._width = model, width
        rows = [row for row in model.rows.values() if _matches(row, query)]
        rows.sort(key=lambda row: (row.fields.number("started_at"), row.key))
        self._rows = [row for row in rows if unfolded or query or not row.fields.flag("dormant")]
        self._folded = len(rows) - len(self._rows)
        self._query = query
        self._main = max((width - LEAD) * 3 // 5, 10) if width < WIDE else width - 103

    def lines(self) -> list[Line]:
        rows = self._rows
        lines = [*self._needs_you(), *self._overlaps()]
        for (name, identity), members in by_repo([r for r in rows if r.type == "agent"]).items():
            lines += _section(name, "", list(self._sessions(members)), identity)
        parked = [line for row in rows if row.type == "parked" for line in self._parked(row)]
        others = [row for row in rows if row.type not in ("agent", "parked")]
        lines += _section("Parked", MAGENTA, parked)
        lines += _section("Done and runners", "", list(self._sessions(others, with_repo=True)))
        if self._folded:
            quiet = f" {count(self._folded, 'session')} quiet for 4 hours; press a to show"
            lines += [_fixed(), _fixed(Span(quiet, DIM))]
        return lines or [_fixed(), _fixed(Span(f" {self._emptiness()}", DIM))]

    def _emptiness(self) -> str:
        if self._query:
            return "Nothing matches. Esc clears the filter."
        advice = 'No sessions. Run "standup init --global", then start an agent.'
        return advice if self._model.live else ""

    def _needs_you(self) -> list[Line]:
        model = self._model
        urgent = [
            Alert(f"{row.repo} on {row.machine}", _name(row), row.waiting_for, row.state_since)
            for row in filter(model.needs_me, self._rows)
        ]
        urgent += [
            alert
            for alert in model.alerts.values()
            if _contains([*alert[:3], "is:needs_you needs you"], self._query)
        ]
        urgent.sort(key=lambda alert: alert.since)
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

    def _overlaps(self) -> list[Line]:
        found = pairs(self._rows)
        shown = found if self._query else found[:MAX_PAIRS]
        more = f"{len(shown)} of {len(found)} pairs; /is:overlap shows all" * (shown != found)
        lines = [line for row, overlap in shown for line in self._pair(row, overlap)]
        return _section("Overlaps", YELLOW, lines, more)

    def _pair(self, row: Row, overlap: Overlap) -> Iterator[Line]:
        other = self._model.rows.get(overlap.key)
        second = _name(other) if other else short_id(overlap.key[1])
        room = self._width - len(" ⇄  and ")
        first = clip(_name(row), max(room // 2, room - cells(second)))
        rest = overlap.file_count - len(overlap.files[:3])
        what = ["same worktree"] * overlap.same_worktree + overlap.files[:3]
        files = ", ".join(what) + (f" +{rest}" if rest else "")
        yield _fixed(Span(" ⇄ ", YELLOW), Span(first), Span(" and ", DIM), Span(second))
        yield _fixed(Span(f"   {files}", YELLOW), Span(f" · {row.repo}", DIM))

    def _sessions(self, rows: list[Row], with_repo: bool = False) -> Iterator[Line]:
        for row, depth in nested(rows):
            yield partial(self._session, row, depth, with_repo)
            if (doing := _doing(row)) or self._width < WIDE:
                yield _fixed(*self._second_line(row, doing, with_repo))
            for label in row.subagents[:5]:
                yield _fixed(Span("", width=LEAD), Span(f"↳ {label}", DIM))
            if len(row.subagents) > 5:
                yield _fixed(
                    Span("", width=LEAD), Span(f"↳ and {len(row.subagents) - 5} more", DIM)
                )

    def _session(self, row: Row, depth: int, with_repo: bool, now: float) -> list[Span]:
        topic = Span(("↳ " if depth else "") + _name(row), _tone(row, now))
        place = f"{row.branch} {row.pull_request}".strip()
        lead = _lead(row.state, now - row.state_since, row.owner != self._model.owner)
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

    def _parked(self, row: Row) -> Iterator[Line]:
        yield partial(self._session, row, 0, True)
        yield _fixed(
            Span("", width=LEAD),
            Span(f"standup resume {row.handle}", BOLD),
            Span(f" · {row.parked_because} · {row.repo}", DIM),
        )

    def _who(self, row: Row, with_repo: bool = False) -> str:
        agent = row.agent or (row.type if row.type not in ("agent", "done", "parked") else "")
        names = [row.repo * with_repo, row.owner.partition("@")[0] * self._model.team]
        return " ".join(filter(None, [*names, f"{agent}@{row.machine}".lstrip("@")]))


def _section(title: str, style: str, lines: list[Line], aside: str = "") -> list[Line]:
    heading = _fixed(Span(f" {title}", f"{BOLD};{style}".rstrip(";")), Span(f"  {aside}", DIM))
    return [_fixed(), heading, *lines] if lines else []


def _name(row: Row) -> str:
    label = row.session_id.removeprefix(f"{row.parent[1]}:") if row.parent[1] else ""
    return row.topic or label or row.handle


def _doing(row: Row) -> str:
    step = "" if row.step.removeprefix("CLAIMED: ") in row.claims else row.step
    asking = row.waiting_for if row.state == "needs_you" else ""
    activity = "" if asking.endswith(row.activity) else row.activity
    claims = [f"[{item}]" for item in row.claims]
    return " · ".join(filter(None, [asking, *claims, step, activity]))


def _lead(state: str, seconds: float, theirs: bool = False) -> list[Span]:
    shape, word, style = STATES.get(state, ("?", state, ""))
    word = THEIRS.get(state, word) if theirs else word
    return [Span(f" {shape} {word}", style, 14), Span(f"{age(seconds):>3}", DIM, 5)]


def _fixed(*spans: Span) -> Line:
    return lambda _: list(spans)


def _tone(row: Row, now: float) -> str:
    said_at = row.fields.number("narrative_updated_at")
    return DIM if said_at and now - said_at > STALE_AFTER else ""


def _matches(row: Row, query: str) -> bool:
    if not query:
        return True
    facts = [row.repo, row.repo_id, row.branch, row.pull_request, row.machine, row.owner, row.agent]
    facts += [row.session_id, row.topic, row.step, row.waiting_for, *row.claims]
    facts += [f"is:{row.state}", row.state.replace("_", " "), "is:overlap" * bool(row.overlaps)]
    facts += row.fields.texts("files")
    return _contains(facts, query)


def _contains(facts: Iterable[str], query: str) -> bool:
    haystack = " ".join(facts).casefold()
    return all(word in haystack for word in query.casefold().split())
