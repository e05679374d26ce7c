"""Running Claude Code headless: what it may do, and how it must answer."""

from __future__ import annotations

import json
import re

from standup_client.agents.claude import Claude
from standup_client.files import write_atomically
from standup_client.runner.ending import Ending
from standup_client.runner.job import Job
from standup_client.runner.process import Program
from standup_client.runner.prompt import CHECK_SCRIPT
from standup_client.runner.settings import Settings
from standup_client.wiring.launcher import hook_command

# For each role: the field of its answer that decides, with its values, and the one that explains.
ANSWERS = {
    "plan": ("outcome", ("plan", "stuck"), "summary"),
    "work": ("outcome", ("done", "stuck"), "summary"),
    "review": ("verdict", ("approve", "changes"), "notes"),
}

# Claude Code itself allows the commands that only read, git's among them.
_COMMITTING = ("git add", "git commit", "git mv", "git rm")
_USUAL_TESTS = (
    *("make test", "npm test", "pytest", "python -m pytest", "python3 -m pytest"),
    *("cargo test", "go test"),
)
_EDITORS = ("Edit", "Write", "NotebookEdit")
_STEP = re.compile(r"""(?:"[^"]*"|'[^']*'|>&|[^;&|()])+""")


def run(job: Job, settings: Settings, cwd: str, prompt: str, resume: bool = False) -> Ending:
    """Or waits for the one that an earlier runner started."""
    program = Program(job)
    if not program.pid:
        _start(program, job, settings, cwd, prompt, resume)
    ending = _wait(program, settings)
    if ending.found_no_session:
        _start(program, job, settings, cwd, prompt, resume=False)
        return _wait(program, settings)
    return ending


def permissions(role: str, settings: Settings) -> dict[str, list[str]]:
    steps = filter(None, map(str.strip, _STEP.findall(settings.verify)))
    # No rule lets Claude Code run a line with a subshell or a ".", so the check is a script too.
    tests = (CHECK_SCRIPT, *steps) if settings.verify else _USUAL_TESTS
    commands = [*(_COMMITTING if role == "work" else ()), *tests]
    return {
        "allow": [f"Bash({command}:*)" for command in commands],
        "deny": ["Bash(git push:*)", *(() if role == "work" else _EDITORS)],
    }


def _start(
    program: Program, job: Job, settings: Settings, cwd: str, prompt: str, resume: bool
) -> None:
    claude = Claude()
    hook = claude.entry(hook_command(claude.name, portable=False))
    hooks = {event: [hook] for event in claude.hooks}
    claude_settings = {"hooks": hooks, "permissions": permissions(job.role, settings)}
    write_atomically(job.folder / "settings.json", json.dumps(claude_settings).encode())
    write_atomically(job.home.check, f"#!/bin/sh\n{settings.verify}\n".encode(), 0o700)
    command = [
        *settings.agent,
        *("-p", "--output-format", "stream-json", "--verbose"),
        *("--resume" if resume else "--session-id", job.spec.session_id),
        *("--permission-mode", "acceptEdits" if job.role == "work" else "dontAsk"),
        *("--settings", str(job.folder / "settings.json")),
        *("--json-schema", _schema(job.role)),
        *(() if "mcp__" in settings.allowed_tools else ("--strict-mcp-config",)),
        *(("--allowedTools", settings.allowed_tools) if settings.allowed_tools else ()),
    ]
    role = "reviewer" if job.role == "review" else "worker"
    env = {**settings.account, "STANDUP_ROLE": role, "STANDUP_ITEM": str(job.item.id)}
    program.start(command, cwd, env, prompt)


def _wait(program: Program, settings: Settings) -> Ending:
    fault = program.wait(settings.timeout)
    with program.output.open("rb") as lines:
        return Ending(lines, fault)


def _schema(role: str) -> str:
    decision, values, reasons = ANSWERS[role]
    properties = {decision: {"type": "string", "enum": values}, reasons: {"type": "string"}}
    return json.dumps({"type": "object", "properties": properties, "required": list(properties)})
