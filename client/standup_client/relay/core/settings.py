"""What follows when the machine's settings change."""

from __future__ import annotations

from standup_client.relay.core import sending
from standup_client.relay.core.effects import Log
from standup_client.relay.core.events import SettingsRead
from standup_client.relay.core.state import State
from standup_client.sharing import is_stricter


def settings_read(state: State, settings: SettingsRead) -> None:
    before = state.settings
    if settings.problem:
        if settings.problem != before.problem:
            state.effects.append(Log(settings.problem))
        # Nothing is sent meanwhile, and a slip in the file must not take anything back.
        settings = settings._replace(share=before.share)
    if before.login.url and settings.login.url != before.login.url:
        # Nobody wired these sessions, so another board must not hear of them unasked.
        state.leases = []
        for session in list(state.sessions.values()):
            if not session.origin.has_hooks:
                state.forget(session)
    state.settings = settings
    outgoing = state.outgoing
    if settings.login != before.login:
        outgoing.is_overtaken = outgoing.in_flight is not None
        outgoing.problem = ""
        outgoing.pause = 0
        sending.vouch(state)
    if is_stricter(settings.share, before.share):
        outgoing.take_back = settings.share
    for session in state.sessions.values():
        state.changed(session, files=True)
    state.must_save = True
