"""What the screen says, in the page's order: who needs you, who collides, who does what."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from standup_client.rows import Key, Overlap, Row, nested
from standup_client.text import age, count, short_id
from standup_client.watch.cells import BLUE, BOLD, CYAN, DIM, GREEN, MAGENTA, RED, YELLOW, Span
from standup_client.watch.feed import Model

STALE_AFTER = 15 * 60
WIDE = 150

STATES = {
    "needs_you": ("▲", "needs you", f"{BOLD};{RED}"),
    "your_turn": ("◆", "your turn", BLUE),
    "working": ("●", "working", GREEN),
    "waiting": ("◐", "waiting", CYAN),
    "idle": ("○", "idle", DIM),
    "offline": ("✕", "offline", DIM),
    "parked": ("‖", "parked", MAGENTA),
    "done": ("✓", "done", DIM),
}

# Called with the time, and only for the lines that are on screen.
Line = Callable[[float], list[Span]]


def counts(model: Model) -> list[Span]:
    rows = [row for row in model.rows.values() if row.type in ("agent", "parked")]
    tally = Counter(row.state for row in rows)
    spans = [
        Span(f"  {shape} {tally[state]} {word}", style)
        for state, (shape, word, style) in STATES.items()
        if tally[state] and state not in ("idle", "offline")
    ]
    if pairs := len(_pairs(rows)):
        spans.insert(min(tally["needs_you"], 1), Span(f"  ⇄ {count(pairs, 'overlap')}", YELLOW))
    return spans


class Layout:
    def __init__(self, model: Model, width: int, query: str, unfolded: bool) -> None:
        self._model, self._width = model, width
        rows = [row for row in model.rows.values() if _matches(row, query)]
        rows.sort(key=lambda row: (row.fields.number("started_at"), row.key))
        self._rows = [row for row in rows if unfolded or query or not row.fields.flag("dormant")]
        self._folded = len(rows) - len(self._rows)
        self._query = query

    def lines(self) -> list[Line]:
        rows = self._rows
        urgent = sorted((r for r in rows if r.state == "needs_you"), key=lambda r: r.state_since)
        lines = [
            *_section("Needs you", RED, [partial(self._urgent, row) for row in urgent]),
            *_section("Overlaps", YELLOW, [line for p in _pairs(rows) for line in self._pair(*p)]),
        ]
        repos: dict[tuple[str, str], list[Row]] = {}
        for row in rows:
            if row.type == "agent":
                repos.setdefault((row.repo, row.repo_id), []).append(row)
        for (name, identity), members in sorted(repos.items()):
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
        return 'No sessions. Run "standup init" in a repo, then start an agent there.' * bool(
            self._model.live
        )

    def _urgent(self, row: Row, now: float) -> list[Span]:
        return [
            *self._lead(row, now),
            Span(row.waiting_for or "an answer", BOLD, 22 if self._width < WIDE else 32),
            Span(f"  {row.repo}  ", DIM),
            Span(row.topic or self._who(row)),
        ]

    def _pair(self, row: Row, overlap: Overlap) -> Iterator[Line]:
        other = self._model.rows.get(overlap.key)
        names = [f"{r.handle} {r.branch}".strip() for r in (row, other) if r]
        names += [] if other else [short_id(overlap.key[1])]
        rest = overlap.file_count - len(overlap.files[:3])
        what = ["same worktree"] * overlap.same_worktree + overlap.files[:3]
        yield _fixed(Span(" ⇄ ", YELLOW), Span(" and ".join(names)), Span(f"  {row.repo}", DIM))
        yield _fixed(Span(f"   {', '.join(what)}{f' +{rest}' if rest else ''}", YELLOW))

    def _sessions(self, rows: list[Row], with_repo: bool = False) -> Iterator[Line]:
        for row, depth in nested(rows):
            yield partial(self._session, row, depth, with_repo)
            if self._width < WIDE or row.claims or row.step or row.activity:
                yield partial(self._doing, row, with_repo)
            for label in row.subagents[:5]:
                yield _fixed(Span("", width=18), Span(f"↳ {label}", DIM))
            if len(row.subagents) > 5:
                yield _fixed(Span("", width=18), Span(f"↳ and {len(row.subagents) - 5} more", DIM))

    def _session(self, row: Row, depth: int, with_repo: bool, now: float) -> list[Span]:
        label = row.session_id.removeprefix(f"{row.parent[1]}:") if depth else ""
        topic = Span(("↳ " if depth else "") + (row.topic or label or row.handle), _tone(row, now))
        place = f"{row.branch} {row.pull_request}".strip()
        if self._width < WIDE:
            room = max((self._width - 18) * 3 // 5, 10)
            return [*self._lead(row, now), topic._replace(width=room), Span(f"  {place}", CYAN)]
        return [
            *self._lead(row, now),
            topic._replace(width=self._width - 18 - 84),
            Span(f"  {place}", CYAN, 36),
            Span(f"  {self._who(row, with_repo)}", DIM, 37),
            Span(f"  {row.handle}", DIM),
        ]

    def _doing(self, row: Row, with_repo: bool, now: float) -> list[Span]:
        step = "" if row.step.removeprefix("CLAIMED: ") in row.claims else row.step
        parts = [
            Span(self._who(row, with_repo) if self._width < WIDE else "", DIM),
            Span(step, _tone(row, now)),
            Span(" ".join(f"[{item}]" for item in row.claims), MAGENTA),
            Span(row.activity, DIM),
        ]
        spans = [span for part in parts if part.text for span in (Span(" · ", DIM), part)]
        return [Span("", width=18), *spans[1:]]

    def _parked(self, row: Row) -> Iterator[Line]:
        yield partial(self._session, row, 0, True)
        yield _fixed(
            Span("", width=18),
            Span(f"standup resume {row.handle}", BOLD),
            Span(f" · {row.parked_because} · {row.repo}", DIM),
        )

    def _lead(self, row: Row, now: float) -> list[Span]:
        shape, word, style = STATES.get(row.state, ("?", row.state, ""))
        return [
            Span(f" {shape} {word}", style, 13),
            Span(f"{age(now - row.state_since):>3}", DIM, 5),
        ]

    def _who(self, row: Row, with_repo: bool = False) -> str:
        agent = row.agent or (row.type if row.type not in ("agent", "done", "parked") else "")
        names = [row.repo * with_repo, row.owner.partition("@")[0] * self._model.team]
        return " ".join(filter(None, [*names, f"{agent}@{row.machine}".lstrip("@")]))


def _section(title: str, style: str, lines: list[Line], aside: str = "") -> list[Line]:
    heading = _fixed(Span(f" {title}", f"{BOLD};{style}".rstrip(";")), Span(f"  {aside}", DIM))
    return [_fixed(), heading, *lines] if lines else []


def _fixed(*spans: Span) -> Line:
    return lambda _: list(spans)


def _tone(row: Row, now: float) -> str:
    said_at = row.fields.number("narrative_updated_at")
    return DIM if said_at and now - said_at > STALE_AFTER else ""


def _pairs(rows: list[Row]) -> list[tuple[Row, Overlap]]:
    pairs: dict[frozenset[Key], tuple[Row, Overlap]] = {}
    for row in rows:
        for overlap in row.overlaps:
            pairs.setdefault(frozenset((row.key, overlap.key)), (row, overlap))
    return list(pairs.values())


def _matches(row: Row, query: str) -> bool:
    if not query:
        return True
    facts = [row.repo, row.repo_id, row.branch, row.pull_request, row.machine, row.owner, row.agent]
    facts += [
        row.session_id,
        row.state,
        row.state.replace("_", " "),
        row.topic,
        row.step,
        *row.claims,
    ]
    haystack = " ".join(facts).casefold()
    return all(word in haystack for word in query.casefold().split())
