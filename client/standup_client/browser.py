"""Showing the user a page."""

import os
import sys
import threading


def open_link(link: str) -> None:
    """With no display, `webbrowser` would start a text browser in this terminal."""
    if sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys():
        import webbrowser

        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
