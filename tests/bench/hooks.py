"""The wired hook, the verbs and the relay, against an interpreter that does nothing."""

import itertools
import json
import subprocess
import time

from tests.bench.measure import against_python, cpu_percent, memory_mb, scratch_machine
from tests.support.server import Server
from tests.support.stand_ins import Loopback, hanging
from tests.support.tools import STANDUP
from tests.support.waiting import eventually


def wired(machine, repo, agent, scope="settings.local.json"):
    """Runs the command exactly as `init` wrote it, each time with a new payload."""
    hooks = json.loads((repo / ".claude" / scope).read_text())["hooks"]
    command, numbers = hooks["PreToolUse"][0]["hooks"][0]["command"], itertools.count()
    env = {**machine.env, **agent.env}

    def hook(event, **fields):
        payload = agent.payload(event, tool_use_id=str(next(numbers)), **fields).encode()
        subprocess.run(
            ["sh", "-c", command], input=payload, env=env, capture_output=True, check=True
        )

    return hook


def run(report):
    with scratch_machine() as machine:
        server = Server(machine)
        user = server.user()
        repo = machine.log_in(user.url, user.token).repo()
        machine.standup("init", cwd=repo)
        machine.standup("init", "--shared", cwd=repo)
        agent = machine.agent("a", repo)
        hook, shared = wired(machine, repo, agent), wired(machine, repo, agent, "settings.json")
        agents = [machine.agent(f"s{n}", machine.worktree(repo, f"s{n}")) for n in range(9)]
        for other in (agent, *agents):
            other.prompt()
        agents[0].write("src/a.py", "changed")

        def time_it(what, action, at_most=None, rounds=60):
            against_python(report, what, machine, action, at_most, rounds)

        def tool():
            hook("PreToolUse", tool_name="Bash", tool_input={"command": "make test"})

        def read(size=2000):
            arguments = {"file_path": str(repo / "src/a.py")}
            hook("PostToolUse", tool_name="Read", tool_input=arguments, tool_response="x" * size)

        time_it("hook, tool event, board up", tool, 1.3)
        time_it(
            "hook, tool event, as --shared wires it",
            lambda: shared("PreToolUse", tool_name="Bash"),
            1.3,
        )
        time_it(
            "hook, a prompt, which waits for a notice",
            lambda: hook("UserPromptSubmit", prompt="Go"),
            1.8,
        )
        time_it("hook, a read, which waits for a notice", read, 1.8)
        time_it("hook, a read with a 2 MB result", lambda: read(2_000_000), rounds=10)
        _verbs(time_it, machine, agent, user)

        machine.standup("relay", "stop")
        agent.prompt()
        relay = eventually(machine.relays)[0]
        time.sleep(3)
        report.figure("relay, idle with ten sessions, of a core", cpu_percent(relay, 60), "%", 0.5)
        report.figure("relay, memory", memory_mb(relay), "MB", 30)

        server.stop()
        time_it("hook, tool event, board down", tool, 1.3)
        with Loopback(hanging) as hung:
            machine.log_in(hung.url, user.token)
            time_it("hook, tool event, board hung", tool, 1.3)
            time_it("hook, a read, board hung", read, 1.3)
    _huge_repo(report)


def _verbs(time_it, machine, agent, user):
    def verb(*arguments, session_env=agent.env):
        env = {**machine.env, **session_env, **user.server.env}
        return lambda: subprocess.run(
            [STANDUP, *arguments],
            cwd=agent.cwd,
            env=env,
            input=b"",
            capture_output=True,
            check=True,
        )

    for arguments in (["status", "--step", "Testing the login"], ["claim", "x"], ["list"]):
        time_it(f"standup {arguments[0]}", verb(*arguments), 5, 30)
    for name in ("release", "register", "park", "resume", "done", "relay", "init", "doctor"):
        time_it(f"standup {name}", verb(name), rounds=10)
    for arguments in (["token", "ada"], ["invite"]):
        time_it(f"standup {arguments[0]}", verb(*arguments, session_env={}), rounds=5)
    time_it("standup statusline", verb("statusline"), 1.5)
    for number in range(200):
        user.post(
            f"extra{number}", goal="An ordinary goal", files=[f"{number}/{n}.py" for n in range(10)]
        )
    time_it("standup list, 200 rows", verb("list"), rounds=20)
    time_it("standup statusline, 200 rows", verb("statusline"), 1.5)


def _huge_repo(report):
    with scratch_machine() as machine:
        user = Server(machine).user()
        repo = machine.log_in(user.url, user.token).repo()
        for number in range(100_000):
            machine.write(repo / f"d{number // 100}/{number}.txt", "")
        machine.run(
            "sh", "-c", "git add -A && git -c gc.auto=0 commit -qm Many", cwd=repo, timeout=300
        )
        machine.standup("init", cwd=repo)
        hook = wired(machine, repo, machine.agent("a", repo))
        hook("SessionStart")

        def command():
            hook("PostToolUse", tool_name="Bash", tool_input={"command": "make"})

        against_python(
            report, "hook, after a command, in a repo of 100,000 files", machine, command, 1.3, 200
        )
