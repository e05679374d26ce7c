"""What OpenCode's tool calls and errors mean, whether the plugin or the database brings them."""

from __future__ import annotations

import re

from standup_client.agents.events import Kind, Tool
from standup_client.agents.patches import patched_files
from standup_client.base.loose import Fields

SEARCHES = ("grep", "glob", "websearch", "codesearch")

# How providers word a plan that is used up, as against a moment's rate limit.
_USED_UP = re.compile(r"usage.?limit|insufficient_quota|quota_exceeded", re.IGNORECASE)


def tool_of(name: str, call_id: str, arguments: Fields) -> Tool:
    tool = Tool(name, call_id)
    path = arguments.text("filePath")
    if name == "read" and path:
        return tool._replace(reads=(path,))
    if name in ("edit", "write", "multiedit") and path:
        return tool._replace(edits=(path,))
    if name == "apply_patch":
        return tool._replace(edits=patched_files(arguments.text("patchText")))
    if name == "bash":
        return tool._replace(command=arguments.text("command"))
    if name == "task":
        return tool._replace(delegates=arguments.text("description") or "subagent")
    return tool


def failure(error: Fields) -> tuple[Kind, str]:
    """How an error ends the turn, in our own words."""
    name, data = error.text("name"), error.child("data")
    status = data.number("statusCode")
    if _USED_UP.search(name) or (
        status in (402, 429) and _USED_UP.search(data.text("responseBody"))
    ):
        return Kind.LIMIT, "usage limit"
    if name == "ProviderAuthError" or status == 401:
        return Kind.FAIL, "API error: sign-in"
    if status == 429:
        return Kind.FAIL, "API error: rate limit"
    return Kind.FAIL, "API error" if name == "APIError" else "an error"
