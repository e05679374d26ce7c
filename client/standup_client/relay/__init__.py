"""The relay: one process per user, machine and board, which turns hooks into state."""
