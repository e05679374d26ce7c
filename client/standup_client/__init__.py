"""The standup command. Standard library only, on Python 3.9 and later."""

__version__ = "0.1.0"
