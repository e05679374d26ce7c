"""What a relay, or `standup replay`, may send of a timeline."""

from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, Field

from board.fields import MAX_ID, Count, Id, Many, Seconds, Text, Value, one_line, visible
from board.presence.model import Tokens

MAX_MESSAGE = 10_000
MAX_BATCH = 1000

Kind = Literal["user", "say", "tool", "results", "order", "report", "finish", "usage", "compact"]
Level = Literal["facts", "summary", "full"]
_LEVELS = get_args(Level)
Message = Annotated[str, Field(max_length=MAX_MESSAGE), AfterValidator(visible)]
# The session itself is the agent "".
AgentId = Annotated[str, Field(max_length=MAX_ID), AfterValidator(one_line)]


class Event(Value):
    """It replaces any earlier event with its id, so sending one twice is harmless."""

    id: Id
    kind: Kind
    at: Seconds
    agent: AgentId = ""
    text: Message | None = None
    words: Count | None = None
    label: Text | None = None
    call: Id | None = None
    tool: Text | None = None
    path: Text | None = None
    # What the agent's run of tool calls has come to with this one, and this one's place in it.
    beat: Text | None = None
    step: Count | None = None
    ok: bool | None = None
    seconds: Seconds | None = None
    tokens: Tokens | None = None


class Agent(Value):
    id: AgentId = ""
    parent: AgentId = ""
    # The order that it was started by.
    call: Id | None = None
    label: Text | None = None
    type: Text | None = None
    background: bool = False
    tokens: Tokens | None = None


class TimelineDetails(Value):
    title: Text | None = None
    repo: Text | None = None
    machine: Text | None = None
    agent: Text | None = None
    share: Level = "summary"
    source: Literal["transcript", "hooks"] = "transcript"
    tokens: Tokens | None = None
    damaged: Count = 0
    # Its history is still being read.
    loading: bool = False

    def exceeds(self, level: Level) -> bool:
        return _LEVELS.index(self.share) > _LEVELS.index(level)

    def voids(self, earlier: "TimelineDetails") -> bool:
        """A new relay cannot know that the last one shared more, or told the story by hooks."""
        shares_less = earlier.exceeds(self.share)
        return shares_less or (earlier.source, self.source) == ("hooks", "transcript")


class Upload(Value):
    about: TimelineDetails = Field(default_factory=TimelineDetails)
    # What the board holds is void: the transcript was replaced, or is being replayed.
    reset: bool = False
    # By the clock that timed the events, which need not agree with the board's.
    sent_at: Seconds | None = None
    agents: Annotated[Many[Agent], Field(max_length=MAX_BATCH)] = ()
    events: Annotated[Many[Event], Field(max_length=MAX_BATCH)] = ()
