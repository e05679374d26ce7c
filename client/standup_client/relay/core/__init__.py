"""The relay's state, and the one function that changes it. Nothing here does I/O."""
