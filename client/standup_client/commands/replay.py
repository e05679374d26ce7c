"""Loading a transcript that no relay is following."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from itertools import islice

from standup_client import sharing
from standup_client.agents.adapter import Adapter
from standup_client.agents.registry import ADAPTERS
from standup_client.api.board import Board
from standup_client.base.config import FULL, Config
from standup_client.base.errors import Failure
from standup_client.base.text import plain
from standup_client.git.checkout import enclosing_checkout, place_of
from standup_client.transcripts.entries import as_id
from standup_client.transcripts.lines import LineFile, Replaced
from standup_client.transcripts.outbox import About, Forgotten, Outbox
from standup_client.transcripts.reader import Opening
from standup_client.transcripts.redactor import Redactor
from standup_client.transcripts.transcript import Transcript

MAX_OPENING_LINES = 10_000


class Replay:
    def __init__(self, file: str, settings: Config) -> None:
        # A person named this file, so a link to it is followed.
        path = os.path.realpath(file)
        adapter, opening = _recognise(path)
        assert adapter.reader is not None
        self.session_id = as_id(opening.session_id)
        cwd = plain(opening.cwd)
        sharing.require_shared(cwd)
        self._level = sharing.level_here(cwd)
        checkout = enclosing_checkout(cwd) if cwd else None
        redactor = Redactor(checkout.root if checkout else cwd, self._level == FULL)
        self._transcript = Transcript(adapter.reader(os.path.dirname(path), path, redactor))
        self._about = About(place_of(cwd).repo if cwd else None, settings.machine, adapter.name)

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
            about = self._about.of(transcript)._replace(title=transcript.titles.best or None)
            outbox.put(about, transcript.agents(), transcript.take())
            size = max(outbox.unsent, 1)
            while outbox.has_news:
                yield "sending", 1 - outbox.unsent / size
                outbox.send(board, self._level, time.time())
        except (Replaced, Forgotten):
            raise Failure("the transcript changed while it was being loaded; try again") from None


def _recognise(path: str) -> tuple[Adapter, Opening]:
    for adapter in ADAPTERS.values():
        if adapter.reader:
            lines = _lines(LineFile(os.path.dirname(path), path, from_start=True))
            if opening := adapter.reader.opening(path, islice(lines, MAX_OPENING_LINES)):
                return adapter, opening
    raise Failure(f"{path} holds no conversation that standup can read, as JSONL in UTF-8")


def _lines(file: LineFile) -> Iterator[bytes]:
    yield from file.later()
    while file.is_behind:
        yield from file.later()
    yield from file.rest()
