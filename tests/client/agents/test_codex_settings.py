"""Whose settings a session of Codex's background server gets, among imagined processes."""

import time

import pytest

from standup_client.agents.codex import running, settings
from standup_client.agents.codex.running import Running
from standup_client.agents.events import AgentEvent, Kind
from standup_client.base import system

NOW = time.time()
CLIENT = {"STANDUP_URL": "https://client.example", "STANDUP_TOKEN": "theirs"}
SERVERS = {**CLIENT, "STANDUP_SHARE": "full", "STANDUP_CARRY": "1"}
FACTS = {"STANDUP_SHARE": "facts"}


def made_at(moment):
    digits = f"{int(moment * 1000):012x}"
    return f"{digits[:8]}-{digits[8:]}-7000-8000-000000000000"


SESSION = made_at(NOW)


@pytest.fixture
def start(machine, monkeypatch):
    """Starts an imagined Codex, so many seconds before the session was made."""
    everyone = []

    def start(ago, env, *arguments, cwd=machine.home):
        process = system.Process(len(everyone) + 1, str(NOW - ago), 1, "codex")
        everyone.append(Running(process, list(arguments), env, str(cwd)))
        return lambda: everyone.remove(next(each for each in everyone if each.process == process))

    start(900, SERVERS, "app-server", "--managed-daemon")
    monkeypatch.setattr(running, "sharing_home", lambda env: everyone)
    monkeypatch.setattr(running, "behind_hook", lambda env: everyone[0])
    monkeypatch.setattr(system, "start_time", lambda process: float(process.started))
    monkeypatch.setattr(settings, "_remembered", {})
    return start


@pytest.fixture
def hook(machine):
    def hook(kind=Kind.PROMPT, env=SERVERS):
        return settings.for_hook(AgentEvent(kind, SESSION, cwd=str(machine.home)), env)

    return hook


def test_a_terminals_first_session_is_its_own_and_not_an_older_terminals(machine, start, hook):
    start(5, SERVERS)
    machine.write(f".codex/thread-writer-locks/{made_at(NOW - 4)}.lock", "")
    start(1, FACTS)
    start(-3, CLIENT)
    start(0.5, CLIENT, "exec", "go")
    start(0.5, CLIENT, "--no-daemon")
    assert hook() == FACTS


def test_a_terminal_is_found_by_the_folder_that_it_was_given(machine, start, hook):
    start(900, SERVERS, "-C", "elsewhere")
    start(600, CLIENT, f"--cd={machine.home}", cwd="/")
    assert hook() == CLIENT


def test_terminals_that_cannot_be_told_apart_give_the_files_board_and_the_least_level(start, hook):
    start(900, SERVERS)
    start(600, FACTS)
    assert hook() == FACTS


def test_a_token_is_never_paired_with_another_board(start, hook):
    start(900, SERVERS)
    start(600, {**SERVERS, "STANDUP_URL": "https://other.example", "STANDUP_CARRY": "0"})
    assert hook() == {"STANDUP_CARRY": "0"}


def test_a_session_with_no_terminal_gets_nothing_from_the_server(start, hook):
    assert hook() == {}


def test_a_session_with_no_terminal_shares_the_least_in_sight(start, hook):
    start(600, FACTS, cwd="/")
    assert hook() == FACTS


def test_a_second_terminal_that_resumes_can_only_lower_the_level(start, hook):
    start(1, SERVERS)
    assert hook() == SERVERS
    start(-60, FACTS, "resume", "--last")
    assert hook() == {**SERVERS, **FACTS}


def test_a_prompt_after_its_terminal_has_closed_does_not_raise_the_level(start, hook):
    start(900, {"STANDUP_SHARE": "full"})
    close = start(1, FACTS)
    assert hook() == FACTS
    close()
    assert hook() == FACTS


def test_a_hook_that_has_given_up_is_still_known_for_the_servers(start, hook, monkeypatch):
    start(1, FACTS)
    monkeypatch.setattr(running, "behind_hook", lambda env: None)
    assert hook() == FACTS
    assert hook(env=CLIENT) is CLIENT


def test_hooks_within_a_turn_look_at_no_process(start, hook, monkeypatch):
    start(1, FACTS)
    hook()
    monkeypatch.delattr(running, "behind_hook")
    monkeypatch.delattr(running, "sharing_home")
    assert hook(Kind.TOOL_START) == FACTS


def test_a_command_gets_the_sessions_settings_but_keeps_what_it_sets_itself(start, hook):
    start(1, {"STANDUP_MACHINE": "mine"})
    hook()
    env = {**SERVERS, **FACTS, "CODEX_SESSION_ID": SESSION}
    assert settings.for_command(env) == {"STANDUP_MACHINE": "mine", **FACTS}


def test_a_token_is_on_disk_only_for_its_owner_and_while_the_session_lasts(machine, start, hook):
    start(1, CLIENT)
    hook()
    [note] = (machine.home / ".local/state/standup").rglob("*.json")
    assert note.stat().st_mode & 0o777 == 0o600
    assert hook(Kind.END) == CLIENT
    assert not note.exists()
