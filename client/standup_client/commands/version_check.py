"""Whether this machine and the board run the same release."""

from __future__ import annotations

from standup_client import __version__
from standup_client.api.access import BoardConfig
from standup_client.api.board import Board
from standup_client.api.records import read
from standup_client.base.versions import mismatch


def upgrade_advice(board: Board) -> str:
    """Asks the board itself, so it needs no relay. It is empty if the releases are the same."""
    return mismatch(__version__, read(BoardConfig, board.call("GET", "/config")).version)
