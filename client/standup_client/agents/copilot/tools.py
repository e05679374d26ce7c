"""Copilot's tools. Its session log has their own names, and its hooks have the common ones."""

from __future__ import annotations

from standup_client.agents.events import Tool
from standup_client.agents.patches import patched_files
from standup_client.base.loose import Fields

SEARCHES = ("grep", "rg", "glob", "web_search")

_READERS = ("view", "Read")
_EDITORS = ("create", "edit", "str_replace_editor", "apply_patch", "Write", "Edit")
_SHELLS = ("bash", "powershell", "Bash")
_DELEGATORS = ("task", "Agent")


def tool_of(name: str, given: object) -> Tool:
    """Describes a call. The model gives a patch as plain text, and all else as an object."""
    arguments = Fields(given)
    path = arguments.text("path")
    paths = (path,) if path else ()
    # One older tool both shows and edits files.
    if name in _READERS or (name in _EDITORS and arguments.text("command") == "view"):
        return Tool(name, reads=paths)
    if name in _EDITORS:
        patch = given if isinstance(given, str) else arguments.text("input")
        return Tool(name, edits=paths or patched_files(patch))
    if name in _SHELLS:
        return Tool(name, command=arguments.text("command"))
    if name in _DELEGATORS:
        return Tool(name, delegates=arguments.text("description") or "subagent")
    return Tool(name)
