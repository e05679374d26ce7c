"""The board in a few words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping

from standup_client.api.feed import Model
from standup_client.api.rows import Key, Overlap, Row
from standup_client.base.text import count
from standup_client.watch.cells import BLUE, BOLD, CYAN, DIM, GREEN, MAGENTA, RED, YELLOW

# Each has a shape and a word, so that none depends on colour.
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

# What a teammate's session waits for is not the viewer's to give.
THEIRS = {"needs_you": "needs them", "your_turn": "their turn"}


def counts(model: Model) -> dict[str, int]:
    rows = model.rows.values()
    tally = Counter(row.state for row in rows if row.type in ("agent", row.state))
    tally["needs_you"] = sum(map(model.needs_me, rows)) + len(model.alerts)
    tally["your_turn"] = sum(
        (row.type, row.state, row.owner) == ("agent", "your_turn", model.owner) for row in rows
    )
    return {**{state: tally[state] for state in STATES}, "overlaps": len(pairs(rows))}


def phrases(tally: Mapping[str, int]) -> list[tuple[str, str]]:
    """Each count that deserves a glance, with its style."""
    found = [
        (f"{shape} {tally[state]} {word}", style)
        for state, (shape, word, style) in STATES.items()
        if tally[state] and style != DIM
    ]
    if tally["needs_you"] > 1:
        found[0] = (found[0][0].replace("needs", "need"), found[0][1])
    if tally["overlaps"]:
        found.insert(
            min(tally["needs_you"], 1), (f"⇄ {count(tally['overlaps'], 'overlap')}", YELLOW)
        )
    return found


def pairs(rows: Iterable[Row]) -> list[tuple[Row, Overlap]]:
    found: dict[frozenset[Key], tuple[Row, Overlap]] = {}
    for row in rows:
        for overlap in row.overlaps:
            found.setdefault(frozenset((row.key, overlap.key)), (row, overlap))
    return list(found.values())
