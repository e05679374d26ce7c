"""Taking over from a relay of 0.1.0, which had a shorter name and saved in another form."""

from __future__ import annotations

import contextlib
import fcntl
import os
import socket
import time
from typing import Any, NamedTuple

from standup_client import hook
from standup_client.base import typed
from standup_client.base.loose import Fields
from standup_client.git.carry import Handoff
from standup_client.relay.core.events import OwnSettings
from standup_client.relay.core.progress import Ask, Call, Progress, Subagent
from standup_client.relay.core.session import Ending, Origin, Parking, Session, Shown, Turn
from standup_client.relay.core.whereabouts import Whereabouts
from standup_client.relay.sources.payloads import folder_of
from standup_client.relay.threads import log
from standup_client.transcripts.titles import Titles

PATIENCE = 3.0


class Predecessor(NamedTuple):
    name: str

    @classmethod
    def of(cls, relay_name: str) -> Predecessor:
        return cls(relay_name.rpartition("-")[0])

    def hand_over(self, now: float) -> list[Session]:
        """Stops it if it is running, and returns the sessions that it saved."""
        if not os.path.exists(f"{self.name}.lock"):
            return []
        with socket.socket(socket.AF_UNIX) as relay, contextlib.suppress(OSError):
            relay.settimeout(PATIENCE)
            relay.connect(f"{self.name}.sock")
            hook.exchange(relay, {b"verb": b"stop"}, [b"{}"])
        self._wait_for_exit()
        sessions = []
        for saved in Fields.read(f"{self.name}.json").children("sessions"):
            try:
                sessions.append(_session(dict(saved.raw), now))
            except (KeyError, TypeError, ValueError, typed.Malformed):
                log.warning("skipped a session that the earlier relay saved")
        return sessions

    def remove_files(self) -> None:
        """Once its sessions have been saved again."""
        for ending in ("json", "lock"):
            with contextlib.suppress(FileNotFoundError):
                os.unlink(f"{self.name}.{ending}")

    def _wait_for_exit(self) -> None:
        deadline = time.monotonic() + PATIENCE
        with open(f"{self.name}.lock", "rb") as lock:
            while time.monotonic() < deadline:
                with contextlib.suppress(BlockingIOError):
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    return
                time.sleep(0.02)


def _session(old: dict[str, Any], now: float) -> Session:
    where = Whereabouts.starting_in(folder_of(old["root"]))
    where.edited = old["edited"]
    # It did not note whether a level was the session's own. Only the strictest is surely safe.
    share = "facts" if old["share"] == "facts" else ""
    settings = OwnSettings(share, old["carry"], is_runners=bool(old["role"]))
    session = Session(
        old["session_id"],
        old["agent"],
        where,
        Origin(not old["discovered"], old["config_folder"], old["transcript"], settings, now),
        [_progress(old)],
        Turn(old["turn"], old["worked"], old["limited"]),
        Shown(old["state"], old["state_since"]),
        old["active_at"],
        Titles().after_prompt(old["last_prompt"]),
        old["tokens"],
        tuple(old["told"]),
        is_on_board=True,
    )
    if old["parking"]:
        handoff = typed.decode(Handoff, old["handoff"]) if old["handoff"] else None
        session.parking = Parking(old["parking"], now, handoff)
    if old["ended_at"]:
        session.ending = Ending(old["ended_at"], old["crashed"])
    return session


def _progress(old: dict[str, Any]) -> Progress:
    return Progress(
        old["pid"],
        old["process_started"],
        in_turn=old["in_turn"],
        busy_at=old["busy_at"],
        failure=old["failure"],
        calls={
            key: Call(agent_id, activity, bool(order), order.strip())
            for key, (agent_id, _, activity, order) in old["calls"].items()
        },
        asks={agent_id: Ask(*ask) for agent_id, ask in old["asks"].items()},
        subagents={
            agent_id: Subagent(started_at, label, in_background=in_background)
            for agent_id, (label, started_at, in_background) in old["subagents"].items()
        },
    )
