"""Everything that can be asked of the board by name."""

from board.items.operations import hooks, items, presence, runner, view

__all__ = ["hooks", "items", "presence", "runner", "view"]
