"""What the relay sends, saves and pushes. Each sink tells how it went by an event."""
