"""What the runner and the board send each other. It mirrors `board/items/operations/runner.py`."""

from __future__ import annotations

from typing import NamedTuple

from standup_client.base.typed import encode

# Of a result's text, in bytes. The board takes a little more.
MAX_TEXT = 19_000


class NextJobRequest(NamedTuple):
    runner: str
    repo: str
    clone: object
    machine: str
    running: tuple[str, ...]
    has_room: bool
    is_resting: bool
    status: str


class Item(NamedTuple):
    id: int
    created_at: float
    title: str
    body: str = ""


class Message(NamedTuple):
    """Something that was said on an item."""

    kind: str
    text: str
    # The person who wrote it, or None for an agent.
    author: str | None = None


class JobSpec(NamedTuple):
    """A job, as the board gives it out."""

    id: str
    # "plan", "work", "review" or "merge".
    role: str
    session_id: str
    started_at: float
    item: Item
    plan: str = ""
    messages: tuple[Message, ...] = ()
    messages_left_out: int = 0
    # What has happened since the worker's last turn.
    news: tuple[str, ...] = ()
    # The item's newest commit, and one that was sent back and so does not count as work again.
    sha: str = ""
    rejected: str = ""
    # The base must be merged into the item's branch before the worker starts.
    behind: bool = False


class NextJobReply(NamedTuple):
    job: JobSpec | None = None
    # The ids of running jobs that are no longer wanted.
    cancelled: tuple[str, ...] = ()


class Result(NamedTuple):
    """How a job ended."""

    outcome: str
    text: str = ""
    sha: str | None = None
    branch: str | None = None
    landed: str | None = None
    diff: str = ""
    transcript: str = ""
    test_run: str = ""
    denied: tuple[str, ...] = ()
    # No agent should be started before this time. The board is not told.
    rest_until: float = 0


def finish_job_request(spec: JobSpec, result: Result) -> dict[str, object]:
    request = {**encode(result), "id": spec.item.id, "job": spec.id}
    del request["rest_until"]
    return request
