"""The wired hook is silent, quick and exits 0, whatever happens."""

import json
import os
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from standup_client.base import system
from standup_client.wiring.launcher import hook_command
from tests.support.machine import Machine
from tests.support.stand_ins import BAD_BOARDS, Loopback
from tests.support.waiting import eventually

HOOK = ("sh", "-c", hook_command("claude", portable=False))


def test_unconfigured_it_does_nothing(machine):
    assert machine.agent("a", machine.home).hook("SessionStart") == ""
    assert not Path(machine.env["XDG_STATE_HOME"]).exists()


@pytest.mark.parametrize("board", BAD_BOARDS)
def test_a_board_that_misbehaves_is_invisible_to_the_agent(machine, board):
    with Loopback(BAD_BOARDS[board]) as server:
        agent = machine.log_in(server.url, "token").agent("a", machine.home)
        assert agent.hook("SessionStart") + agent.prompt() + agent.read("x") == ""
        status = json.loads(machine.standup("relay", "status", "--json").stdout)
    assert [session["session_id"] for session in status["sessions"]] == ["a"]


def test_input_that_is_no_event_invents_no_row(desk, user):
    start = {"hook_event_name": "SessionStart", "cwd": str(desk.home)}
    events = [
        start,
        {**start, "session_id": 7},
        {**start, "session_id": "a\nb"},
        {"session_id": "a"},
        [start],
    ]
    for text in ["", "not json", "\0\0", "[" * 100_000, *map(json.dumps, events)]:
        result = desk.run(*HOOK, input=text)
        assert result.stdout + result.stderr == ""
    desk.agent("real", desk.home).hook("SessionStart")
    user.expect("real")
    assert list(user.rows()) == ["real"]


@pytest.mark.parametrize("sends", [True, False])
def test_standard_input_that_stays_open_is_not_waited_for(desk, user, sends):
    agent = desk.agent("a", desk.home)
    hook = desk.start(*HOOK, stdin=subprocess.PIPE, env=agent.env)
    if sends:
        os.write(hook.stdin.fileno(), agent.payload("SessionStart").encode())
    assert hook.wait(10) == 0
    assert eventually(lambda: list(user.rows()) == ["a"] * sends)


def test_a_huge_tool_result_is_taken_in_stride(desk, user):
    agent = desk.agent("a", desk.home)
    agent.hook("PreToolUse", tool_name="Bash", tool_use_id="1")
    user.expect("a", activity="Bash")
    agent.hook("PostToolUse", tool_name="Bash", tool_use_id="1", tool_response="x" * 20_000_000)
    user.expect("a", activity=None)


def test_it_outlives_the_sigterm_of_a_headless_exit(desk, user):
    agent = desk.agent("a", desk.home)
    hook = desk.start(*HOOK, stdin=subprocess.PIPE, env=agent.env)
    children = ["pgrep", "-P", str(hook.pid)]
    eventually(lambda: subprocess.run(children, capture_output=True).stdout)
    os.killpg(hook.pid, signal.SIGTERM)
    hook.communicate(agent.payload("StopFailure", error="rate_limit").encode())
    assert hook.returncode == 0
    user.expect("parked:a")


def test_an_awkward_home_locale_and_prompt_all_work(tmp_path, user):
    machine = Machine(tmp_path / ("José María " + "long " * 25))
    machine.env.update(LANG="C", LC_ALL="C")
    try:
        repo = machine.log_in(user.url, user.token).repo("文档")
        agent = machine.agent("a", repo)
        agent.prompt("ログインを直して\n二行目")
        agent.write("説明.md", "x")
        agent.standup("status", "--goal", "目標")
        user.expect(
            "a", last_prompt="ログインを直して", files=["説明.md"], goal="目標", path=str(repo)
        )
        assert "目標" in agent.standup("list").stdout
    finally:
        machine.close()


@pytest.mark.parametrize("stale_socket", [False, True])
def test_twenty_hooks_at_once_start_one_relay_and_make_twenty_rows(desk, user, stale_socket):
    if stale_socket:
        desk.agent("old", desk.home).hook("SessionEnd")
        os.kill(eventually(desk.relays)[0], signal.SIGKILL)
        eventually(lambda: not desk.relays())
    agents = [desk.agent(f"s{number}", desk.home) for number in range(20)]
    payloads = [desk.write(f"{a.session_id}.json", a.payload("SessionStart")) for a in agents]
    hooks = [
        desk.start(*HOOK[:2], f"exec < '{path}'; {HOOK[2]}", env=agent.env)
        for agent, path in zip(agents, payloads, strict=True)
    ]
    assert [hook.wait() for hook in hooks] == [0] * 20
    eventually(lambda: len(user.rows()) == 20, explain=user.rows)
    assert len(desk.relays()) == 1


@pytest.mark.skipif(not system.HAS_PROC, reason="it reads /proc")
def test_the_relay_keeps_nothing_of_the_agent(desk):
    with socket.socket() as agents_own:
        agent = desk.agent("a", desk.home, ANTHROPIC_API_KEY="hunter2")
        hook = desk.start(
            *HOOK, stdin=subprocess.PIPE, env=agent.env, pass_fds=[agents_own.fileno()]
        )
        hook.communicate(agent.payload("SessionStart").encode())
        [relay] = eventually(desk.relays)
        held = [os.path.realpath(path) for path in Path(f"/proc/{relay}/fd").iterdir()]
        assert not any(str(os.fstat(agents_own.fileno()).st_ino) in name for name in held)
    assert held[:3] == [os.devnull] * 3
    assert os.getsid(relay) == relay
    assert b"hunter2" not in Path(f"/proc/{relay}/environ").read_bytes()
    os.kill(relay, signal.SIGTERM)
    eventually(lambda: not desk.relays())
