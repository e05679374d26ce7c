"""`standup serve --demo`: an invented team, played through the real API."""
