"""A name by which a person can tell one of their browsers from another."""

from board.auth.devices import UNNAMED_BROWSER

# The first match wins: Edge also calls itself Chrome and Safari, and Android calls itself Linux.
_BROWSERS = {
    "Edg": "Edge",
    "Firefox/": "Firefox",
    "FxiOS/": "Firefox",
    "Chrome/": "Chrome",
    "CriOS/": "Chrome",
    "Safari/": "Safari",
}
_SYSTEMS = {
    "iPhone": "iPhone",
    "iPad": "iPad",
    "Android": "Android",
    "Macintosh": "macOS",
    "Windows": "Windows",
    "Linux": "Linux",
}


def browser_name(user_agent: str) -> str:
    """Return a name such as "Firefox on macOS"."""
    browser = _first_match(_BROWSERS, user_agent) or UNNAMED_BROWSER
    system = _first_match(_SYSTEMS, user_agent)
    return f"{browser} on {system}" if system else browser


def _first_match(names: dict[str, str], user_agent: str) -> str | None:
    return next((name for mark, name in names.items() if mark in user_agent), None)
