"""The standup command. Standard library only, on Python 3.9 and later."""

__version__ = "0.2.0.dev1"
