"""The record of a snapshot. It is apart from `carry`, which most verbs need not import."""

from __future__ import annotations

from typing import NamedTuple


class Snapshot(NamedTuple):
    """A commit that holds parked work, and the ref on the remote that it is pushed to."""

    ref: str
    commit: str
    # Of the files that it lacks: the first few, and how many there are.
    left_behind: list[str]
    left_behind_count: int
