"""The board's rows, as the terminal views read them."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from standup_client.api.board import Board, with_repo
from standup_client.base.errors import Away
from standup_client.base.loose import Fields
from standup_client.base.text import plain, short_id

Key = tuple[str, str]


class Overlap(NamedTuple):
    key: Key
    files: list[str]
    file_count: int
    same_worktree: bool


class Row:
    """Text is made plain as it is read: a terminal does not take a server's word for that."""

    def __init__(self, fields: Fields) -> None:
        def text(name: str) -> str:
            return plain(fields.text(name))

        self.fields = fields
        self.owner, self.session_id = text("owner"), text("session_id")
        self.machine, self.repo, self.repo_id = text("machine"), text("repo"), text("repo_id")
        self.type, self.agent = text("type"), text("agent")
        self.state, self.waiting_for = text("state"), text("waiting_for")
        self.goal, self.step, self.activity = text("goal"), text("current_step"), text("activity")
        self.topic = self.goal or text("title") or text("last_prompt")
        self.branch = text("active_branch")
        self.parent = (self.owner, text("parent_session_id"))
        self.state_since = fields.number("state_since")
        self.key = (self.owner, self.session_id)

    @property
    def handle(self) -> str:
        """What a person types to name it."""
        return short_id(self.session_id.removeprefix("parked:"))

    @property
    def pull_request(self) -> str:
        number = self.fields.child("active_pr").number("number")
        return f"#{number:.0f}" if number else ""

    @property
    def claims(self) -> list[str]:
        return [plain(item) for item in self.fields.texts("claims")]

    @property
    def subagents(self) -> list[str]:
        return [plain(subagent.text("label")) for subagent in self.fields.children("subagents")]

    @property
    def overlaps(self) -> list[Overlap]:
        return [
            Overlap(
                (plain(overlap.text("owner")), plain(overlap.text("session_id"))),
                [plain(path) for path in overlap.texts("files")],
                int(overlap.number("file_count")),
                overlap.flag("same_worktree"),
            )
            for overlap in self.fields.children("overlaps")
        ]

    @property
    def handoff(self) -> Fields:
        return self.fields.child("handoff")

    @property
    def parked_because(self) -> str:
        reason = plain(self.handoff.text("reason")) or "parked"
        if 0 < (resets_at := self.handoff.number("resets_at")) < 1e11:
            return f"{reason}, resets {time.strftime('%a %H:%M', time.localtime(resets_at))}"
        return reason


class Listing(NamedTuple):
    now: float
    rows: list[Row]


def fetch_rows(board: Board, repo: str | None) -> Listing:
    answer = Fields(board.call("GET", with_repo("/snapshot", repo)))
    if "sessions" not in answer:
        raise Away(f'{board.url} does not answer as a board does; run "standup doctor"')
    return Listing(answer.number("now"), list(map(Row, answer.children("sessions"))))


def by_repo(rows: list[Row]) -> dict[tuple[str, str], list[Row]]:
    """By name and identity. A row with no identity joins the repo of its name."""
    identities = {row.repo.lower(): (row.repo, row.repo_id) for row in rows if row.repo_id}
    repos: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        own = (row.repo, row.repo_id)
        repos.setdefault(own if row.repo_id else identities.get(row.repo.lower(), own), []).append(
            row
        )
    return dict(sorted(repos.items()))


def nested(rows: Iterable[Row]) -> Iterator[tuple[Row, int]]:
    """Each row with its depth, subagents under their parents, and orphans at the top."""
    waiting = {row.key: row for row in rows}
    children: dict[Key, list[Row]] = {}
    for row in waiting.values():
        children.setdefault(row.parent, []).append(row)
    # The second pass is for rows that are each other's parents.
    for top in [row for row in waiting.values() if row.parent not in waiting] + [*waiting.values()]:
        stack = [(top, 0)]
        while stack:
            row, depth = stack.pop()
            if waiting.pop(row.key, None):
                yield row, depth
                stack += [(child, depth + 1) for child in reversed(children.get(row.key, []))]
