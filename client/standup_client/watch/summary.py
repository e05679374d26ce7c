"""The board in a few words."""

from __future__ import annotations

from standup_client.api.feed import Counts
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


def phrases(counts: Counts) -> list[tuple[str, str]]:
    """Each count that deserves a glance, with its style."""
    found = []
    if counts.needs_you:
        shape, _, style = STATES["needs_you"]
        verb = "needs" if counts.needs_you == 1 else "need"
        found.append((f"{shape} {counts.needs_you} {verb} you", style))
    if counts.overlaps:
        found.append((f"⇄ {count(counts.overlaps, 'overlap')}", YELLOW))
    others = {
        "your_turn": counts.your_turn,
        "working": counts.working,
        "waiting": counts.waiting,
        "parked": counts.parked,
    }
    for state, number in others.items():
        shape, word, style = STATES[state]
        if number:
            found.append((f"{shape} {number} {word}", style))
    return found
