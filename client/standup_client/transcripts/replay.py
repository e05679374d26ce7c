"""Loading a transcript that no relay is following."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import islice

from standup_client.api import Board
from standup_client.config import Config
from standup_client.errors import Failure
from standup_client.git.checkout import find_checkout, place_of
from standup_client.shapes import Fields
from standup_client.text import plain, short_id
from standup_client.transcripts.entries import Sharing, as_id
from standup_client.transcripts.lines import LineFile, Replaced
from standup_client.transcripts.outbox import Forgotten, Outbox
from standup_client.transcripts.transcript import Transcript


class Replay:
    def __init__(self, file: str, settings: Config) -> None:
        # A person named this file, so a link to it is followed.
        path = os.path.realpath(file)
        folder = os.path.dirname(path)
        first = _first_message(folder, path)
        if not first:
            raise Failure(f"{file} holds no conversation in Claude Code's format, JSONL in UTF-8")
        if first.flag("isSidechain"):
            raise Failure(f"{file} is a subagent's; replay {os.path.dirname(folder)}.jsonl")
        name = os.path.basename(path).removesuffix(".jsonl")
        # A file that still has its UUID for a name may begin with another session's history.
        self.session_id = as_id(name if short_id(name) != name else first.text("sessionId") or name)
        cwd = plain(first.text("cwd"))
        checkout = find_checkout(cwd) if cwd else None
        sharing = Sharing(settings.share, checkout.root if checkout else cwd)
        self._transcript = Transcript(folder, path, sharing)
        repo = place_of(cwd).repo if cwd else None
        self._place = {"repo": repo, "machine": settings.machine, "agent": "claude"}

    @property
    def damaged(self) -> int:
        return self._transcript.damaged

    def run(self, board: Board) -> Iterator[tuple[str, float]]:
        """Yields what it is doing, and how much of that is done."""
        transcript, outbox = self._transcript, Outbox(self.session_id, reset=True)
        try:
            size = transcript.unread
            while transcript.unread:
                transcript.dig()
                yield "reading", 1 - transcript.unread / size
            transcript.poll(final=True)
            outbox.put(
                {**self._place, **transcript.about()}, transcript.agents(), transcript.take()
            )
            size = max(outbox.unsent, 1)
            while outbox.has_news:
                yield "sending", 1 - outbox.unsent / size
                outbox.send(board)
        except (Replaced, Forgotten):
            raise Failure("the transcript changed while it was being loaded; try again") from None


def _first_message(folder: str, path: str) -> Fields:
    records = map(Fields.parse, islice(_lines(LineFile(folder, path, from_start=True)), 10_000))
    messages = (record for record in records if record.text("type") in ("user", "assistant"))
    return next((record for record in messages if record.text("timestamp")), Fields(None))


def _lines(file: LineFile) -> Iterator[bytes]:
    yield from file.later()
    while file.is_behind:
        yield from file.later()
    yield from file.rest()
