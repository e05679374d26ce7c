"""Each agent's wired hook, and the verbs that set it up, against an idle interpreter."""

import itertools
import json
import subprocess

from standup_client.agents.events import Kind
from standup_client.agents.registry import ADAPTERS
from standup_client.wiring.launcher import hook_command
from tests.bench.measure import against_python, scratch_machine
from tests.support.server import Server


def run(report):
    with scratch_machine() as machine:
        user = Server(machine).user()
        repo = machine.log_in(user.url, user.token).repo()
        for agent, portable in itertools.product(ADAPTERS, (False, True)):
            what = f"hook, {agent}, the end of a tool{', --shared' if portable else ''}"
            against_python(report, what, machine, _hook(machine, repo, agent, portable), 1.3)

        def wire_and_unwire():
            machine.standup("init", cwd=repo)
            machine.standup("uninstall", cwd=repo)

        for rules in (100, 1000):
            allowed = [f"Bash(make target-{number} *)" for number in range(rules)]
            settings = json.dumps({"permissions": {"allow": allowed}}, indent=2)
            machine.write(repo / ".claude/settings.local.json", settings)
            what = f"init and uninstall, {rules} rules in the settings"
            against_python(report, what, machine, wire_and_unwire, rounds=10)
        machine.standup("init", cwd=repo)
        against_python(
            report, "doctor", machine, lambda: machine.standup("doctor", cwd=repo), rounds=10
        )


def _hook(machine, repo, agent, portable):
    command, calls = hook_command(agent, portable), itertools.count()
    event = next(name for name, kind in ADAPTERS[agent].hooks.items() if kind is Kind.TOOL_END)
    payload = {
        "hook_event_name": event,
        "session_id": agent,
        "cwd": str(repo),
        "transcript_path": str(machine.home / "transcript"),
        "tool_name": "Search",
    }

    def hook():
        data = json.dumps({**payload, "tool_use_id": str(next(calls))}).encode()
        subprocess.run(
            ["sh", "-c", command], input=data, env=machine.env, capture_output=True, check=True
        )

    return hook
