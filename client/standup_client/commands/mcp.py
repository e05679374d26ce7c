"""`standup mcp`: the board's operations as an MCP server on standard input and output."""

from __future__ import annotations

import os
import sys
from contextlib import closing

from standup_client import sharing
from standup_client.agents import shells
from standup_client.api.board import encode
from standup_client.base import config
from standup_client.commands import speaker
from standup_client.commands.running import Parser
from standup_client.git.checkout import enclosing_checkout, place_of
from standup_client.items.bridge import Bridge


def mcp(parser: Parser) -> int:
    parser.parse()
    # After /clear the agent has a new id, and this process still has the old one. The relay knows.
    inherited = speaker.find_session_id()
    for name in shells.SESSION_VARIABLES:
        os.environ.pop(name, None)
    folder = shells.project_folder()

    def defaults() -> dict[str, object]:
        sharing.require_shared(folder)
        session_id = speaker.find_session_id() or inherited
        speaker.require_shared_session(session_id)
        return {
            "session_id": session_id,
            "repo": place_of(folder).repo_id if enclosing_checkout(folder) else None,
            "machine": config.load().machine,
        }

    with closing(Bridge(defaults, _write)) as bridge:
        for line in sys.stdin.buffer:
            if line.strip():
                bridge.receive(line)
    return 0


def _write(message: object) -> None:
    sys.stdout.buffer.write(encode(message) + b"\n")
    sys.stdout.buffer.flush()
