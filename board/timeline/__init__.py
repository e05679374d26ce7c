"""What a session and its subagents did."""
