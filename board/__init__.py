"""The standup server."""
