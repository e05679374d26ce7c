"""The standup server."""

__version__ = "0.2.0.dev1"
