"""Talking to the board: HTTP, its stream, and what it answers."""
