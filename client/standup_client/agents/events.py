"""What an agent can do, whoever made it."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

from standup_client.base.processes import Process


class Kind(Enum):
    START = auto()
    PROMPT = auto()
    WAKE = auto()  # The harness, and not a person, began a turn.
    TOOL_START = auto()
    TOOL_END = auto()
    ASK = auto()
    STOP = auto()
    FAIL = auto()
    LIMIT = auto()
    SUBAGENT_START = auto()
    SUBAGENT_STOP = auto()
    END = auto()
    ANSWER = auto()  # A person has answered all that the agent was asking.
    # What polling finds. These repeat for as long as they hold.
    SEEN_BUSY = auto()
    SEEN_WAITING = auto()
    SEEN_IDLE = auto()


class Tool(NamedTuple):
    """Paths are as the agent gave them. `command` never leaves the relay's memory."""

    name: str = ""
    call_id: str = ""
    reads: tuple[str, ...] = ()
    edits: tuple[str, ...] = ()
    command: str = ""
    delegates: str = ""
    failed: bool = False


class AgentEvent(NamedTuple):
    kind: Kind
    session_id: str
    # When it happened. An adapter sets this only for what it polls: a hook has its own time.
    at: float = 0
    # The vendor's own name for the hook, which its answer must repeat.
    hook: str = ""
    cwd: str = ""
    # The subagent that it comes from, or "" for the session itself.
    agent_id: str = ""
    agent_type: str = ""
    # The prompt, the last reply, or what is being waited for.
    text: str = ""
    # The name that a person has given the session.
    title: str = ""
    # What the subagent was started for.
    description: str = ""
    transcript: str = ""
    # A mark that is the same when a prompt's event is repeated.
    turn: str = ""
    tool: Tool = Tool()
    # At a start: an old conversation goes on. `compacted` is that, in the middle of a turn.
    resumed: bool = False
    compacted: bool = False
    # At a stop: the subagents still running, with their descriptions. None where not known.
    background: Mapping[str, str] | None = None
    # Its permission requests are answered without asking a person, unless polling shows a wait.
    headless: bool = False
    # No hook tells of this agent's prompts, so work under a new `turn` is the sign of one.
    implies_prompt: bool = False
    # The session has several folders open, and its row goes to `cwd`, even in another repo.
    moves: bool = False
    # It may come from a subagent that names no parent, so it makes no row beside a possible one.
    known_only: bool = False
    # At a stop: others may be running that `background` cannot name. Their own hooks end them.
    has_unlisted: bool = False
    # With `SEEN_IDLE`: the agent is never idle while a subagent works, unlisted ones included.
    speaks_for_subagents: bool = False


class Watched(NamedTuple):
    """One process of a session, as an adapter needs it for polling."""

    session_id: str
    pid: int
    # The agent's own folder, as `Adapter.folder` gave it.
    folder: str
    transcript: str
    has_hooks: bool


class Found(NamedTuple):
    """A running session, as the agent's own files show it."""

    session_id: str
    process: Process
    cwd: str
    at: float


class Limit(NamedTuple):
    """What an agent's files say of the refusal that ended its turn."""

    # If it was no plan's limit: what it was instead, such as "API error: rate limit".
    other_cause: str = ""
    resets_at: float | None = None


class Advice(NamedTuple):
    """Words for the model. With `deny`, the reason why the tool call may not run."""

    text: str
    deny: bool = False
