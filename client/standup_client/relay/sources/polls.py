"""One round of looking at processes, agents' own files and git's folders."""

from __future__ import annotations

from collections.abc import Iterator

from standup_client import sharing
from standup_client.agents.events import Watched
from standup_client.agents.registry import ADAPTERS
from standup_client.base import processes
from standup_client.relay.core.effects import Poll, ProcessToPoll
from standup_client.relay.core.events import Discovered, PollEnded, ProcessPolled
from standup_client.relay.sources.payloads import folder_of, is_id
from standup_client.relay.sources.surveys import fingerprint
from standup_client.relay.threads import Emit, log


def poll(order: Poll, emit: Emit) -> None:
    result = PollEnded()
    try:
        result = PollEnded(
            tuple(map(_poll_process, order.processes)),
            tuple(_discover(order)),
            {root: fingerprint(checkout) for root, checkout in order.checkouts.items()},
            {key: sharing.level_of(consent) for key, consent in order.consents.items()},
        )
    finally:
        emit(result)


def _poll_process(process: ProcessToPoll) -> ProcessPolled:
    watched = process.watched
    polled = ProcessPolled(watched.session_id, watched.pid)
    adapter = ADAPTERS.get(process.agent)
    if not processes.is_running(watched.pid, process.started):
        left_in_order = adapter is not None and adapter.left_in_order(watched)
        polled = polled._replace(is_gone=True, left_in_order=left_in_order)
    if adapter is None or not watched.folder:
        return polled
    try:
        if not watched.transcript and not watched.has_hooks:
            transcript = adapter.find_transcript(watched.folder, watched.session_id)
            watched = watched._replace(transcript=transcript)
            polled = polled._replace(transcript=transcript)
        return polled if polled.is_gone else polled._replace(events=tuple(adapter.poll(watched)))
    except Exception:
        # One session's strange files must not blind the relay to the others.
        log.exception("polling %s failed", watched.session_id)
        return polled


def _discover(order: Poll) -> Iterator[Discovered]:
    for agent, folder in order.followed:
        for found in ADAPTERS[agent].discover(folder) if agent in ADAPTERS else ():
            if found.session_id in order.known or not is_id(found.session_id):
                continue
            watched = Watched(found.session_id, found.process.pid, folder, "", has_hooks=False)
            polled = _poll_process(ProcessToPoll(agent, watched, found.process.started))
            yield Discovered(agent, folder, found, folder_of(found.cwd), polled)
