"""The driver for headless Claude Code: how it is started, what it may do, and how its run ended.

No other module of the runner knows which agent it runs.
"""

from __future__ import annotations

import json
import re
import time
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from standup_client.agents.claude.adapter import Claude
from standup_client.base.files import write_atomically
from standup_client.base.loose import Fields
from standup_client.base.redact import mask, safe_line
from standup_client.runner import excerpts
from standup_client.runner.job import LONG_REST, SHORT_REST, Job
from standup_client.runner.process import Program
from standup_client.runner.prompt import CHECK_SCRIPT
from standup_client.runner.protocol import MAX_TEXT, Result
from standup_client.runner.settings import Settings, Vendor
from standup_client.wiring.launcher import hook_command

VENDOR = Vendor(
    product="Claude Code",
    command="claude",
    login="your Claude login",
    variable_prefix="ANTHROPIC_",
    key_variable="ANTHROPIC_API_KEY",
)

MAX_TRANSCRIPT = 100_000
MAX_DENIED = 20


class _AnswerFormat(NamedTuple):
    """The fields of the structured answer that a role's prompt asks for."""

    outcome_field: str
    outcomes: tuple[str, ...]
    text_field: str


_ANSWER_FORMATS = {
    "plan": _AnswerFormat("outcome", ("plan", "stuck"), "summary"),
    "work": _AnswerFormat("outcome", ("done", "stuck"), "summary"),
    "review": _AnswerFormat("verdict", ("approve", "changes"), "notes"),
}

# Claude Code itself allows the commands that only read, git's among them.
_COMMIT_COMMANDS = ("git add", "git commit", "git mv", "git rm")
_USUAL_TESTS = (
    *("make test", "npm test", "pytest", "python -m pytest", "python3 -m pytest"),
    *("cargo test", "go test"),
)
_EDITING_TOOLS = ("Edit", "Write", "NotebookEdit")
_SIMPLE_COMMAND = re.compile(r"""(?:"[^"]*"|'[^']*'|>&|[^;&|()])+""")

_REMEDIES = {
    "authentication_failed": 'Run "claude" and sign in, or set ANTHROPIC_API_KEY in runner.env',
    "billing_error": "See to the account's billing",
    "model_not_found": "Name another model in RUNNER_AGENT",
}


def run(job: Job, settings: Settings, cwd: str, prompt: str, resume: bool = False) -> Result:
    """Run the job's agent to its end, or wait for the one that an earlier runner started."""
    program = Program(job)
    if not program.pid:
        _start(program, job, settings, cwd, prompt, resume)
    output = _wait(program, settings)
    if output.found_no_session:
        _start(program, job, settings, cwd, prompt, resume=False)
        output = _wait(program, settings)
    return output.result(_ANSWER_FORMATS[job.role])


def permissions(role: str, settings: Settings) -> dict[str, list[str]]:
    commands = list(_COMMIT_COMMANDS) if role == "work" else []
    if settings.verify:
        # No rule allows a line with a subshell or a ".", so the whole check is also a script.
        commands.append(CHECK_SCRIPT)
        commands += filter(None, map(str.strip, _SIMPLE_COMMAND.findall(settings.verify)))
    else:
        commands += _USUAL_TESTS
    denied = ["Bash(git push:*)"]
    if role != "work":
        denied += _EDITING_TOOLS
    return {"allow": [f"Bash({command}:*)" for command in commands], "deny": denied}


def _start(
    program: Program, job: Job, settings: Settings, cwd: str, prompt: str, resume: bool
) -> None:
    claude = Claude()
    hook = claude.entry(hook_command(claude.name, portable=False))
    hooks = {event: [hook] for event in claude.hooks}
    claude_settings = {"hooks": hooks, "permissions": permissions(job.role, settings)}
    settings_file = job.folder / "settings.json"
    write_atomically(settings_file, json.dumps(claude_settings).encode())
    write_atomically(job.home.check, f"#!/bin/sh\n{settings.verify}\n".encode(), 0o700)

    command = [
        *settings.agent,
        *("-p", "--output-format", "stream-json", "--verbose"),
        *("--resume" if resume else "--session-id", job.spec.session_id),
        *("--permission-mode", "acceptEdits" if job.role == "work" else "dontAsk"),
        *("--settings", str(settings_file)),
        *("--json-schema", _schema(_ANSWER_FORMATS[job.role])),
    ]
    if "mcp__" not in settings.allowed_tools:
        command.append("--strict-mcp-config")
    if settings.allowed_tools:
        command += ["--allowedTools", settings.allowed_tools]

    env = {
        **settings.environment(),
        **settings.account,
        "STANDUP_ROLE": "reviewer" if job.role == "review" else "worker",
        "STANDUP_ITEM": str(job.item.id),
    }
    program.start(command, cwd, env, prompt)


def _wait(program: Program, settings: Settings) -> _Output:
    fault = program.wait(settings.timeout)
    with program.output.open("rb") as lines:
        return _Output(lines, fault)


def _schema(answer: _AnswerFormat) -> str:
    properties = {
        answer.outcome_field: {"type": "string", "enum": answer.outcomes},
        answer.text_field: {"type": "string"},
    }
    return json.dumps({"type": "object", "properties": properties, "required": list(properties)})


class _Output:
    """What a run printed as `stream-json`.

    An exit status alone misleads: denied tools, Ctrl-C and a missing answer all exit 0.
    """

    def __init__(self, lines: Iterable[bytes], fault: str) -> None:
        self._fault = fault
        self._last_result = Fields(None)
        self._answer = Fields(None)
        self._api_error = ""
        self._last_plain_line = ""
        self._resets_at = 0.0
        self._transcript: deque[str] = deque(maxlen=1000)
        self._denied: dict[str, None] = {}
        for line in lines:
            self._read(line)

    @property
    def found_no_session(self) -> bool:
        errors = self._last_result.texts("errors")
        return any("No conversation found" in error for error in errors)

    def result(self, expected: _AnswerFormat) -> Result:
        if self._fault or self._last_result.flag("is_error"):
            result = self._failure()
        else:
            result = self._answered(expected)
        return result._replace(
            transcript=excerpts.tail("\n".join(self._transcript), MAX_TRANSCRIPT),
            denied=tuple(self._denied)[:MAX_DENIED],
        )

    def _answered(self, expected: _AnswerFormat) -> Result:
        if not self._answer:
            return Result("failed", "the agent ended without an answer")
        outcome = self._answer.text(expected.outcome_field)
        masked = mask(self._answer.text(expected.text_field)[: 2 * MAX_TEXT])
        text = excerpts.head(masked, MAX_TEXT).strip()
        if outcome not in expected.outcomes or not text:
            choices = " or ".join(expected.outcomes)
            return Result("failed", f"the answer needs {expected.text_field}, and {choices}")
        return Result(outcome, text)

    def _failure(self) -> Result:
        now = time.time()
        errors = " ".join(self._last_result.texts("errors"))
        cause = safe_line(errors or self._last_result.text("result") or self._last_plain_line, 500)
        if self._api_error == "rate_limit":
            until = self._resets_at if self._resets_at > now else now + SHORT_REST
            when = time.strftime("%a %H:%M %Z", time.localtime(until))
            return Result("paused", f"Usage limit, until {when}", rest_until=until)
        if self._api_error == "server_error":
            return Result("paused", f"The model is away ({cause})", rest_until=now + SHORT_REST)
        if self._api_error in _REMEDIES:
            text = f"{_REMEDIES[self._api_error]} ({cause})"
            return Result("waiting", text, rest_until=now + LONG_REST)
        text = f"the agent {self._fault or 'gave up'}"
        return Result("failed", f"{text}: {cause}" if cause else text)

    def _read(self, line: bytes) -> None:
        record = Fields.parse(line)
        kind = record.text("type")
        if kind == "result":
            self._last_result = record
            # A run has one result for each turn, and a late subagent's brings no answer.
            self._answer = record.child("structured_output") or self._answer
            for denial in record.children("permission_denials"):
                call = _describe_call(denial.text("tool_name"), denial.child("tool_input"))
                self._denied[call] = None
        elif kind == "rate_limit_event":
            limit = record.child("rate_limit_info")
            self._resets_at = limit.number("resetsAt") if limit.text("status") == "rejected" else 0
        elif kind in ("assistant", "user"):
            if kind == "assistant" and not record.text("parent_tool_use_id"):
                self._api_error = record.text("error")
            self._transcript.extend(_transcript_lines(record.child("message")))
        elif not record and line.strip():
            self._last_plain_line = line[:2000].decode(errors="replace")


def _transcript_lines(message: Fields) -> Iterator[str]:
    """Give a message's text, calls and errors. What else tools print is mostly the user's files."""
    for block in message.children("content"):
        if block.text("type") == "text":
            yield mask(block.text("text")[:5000])[:4000]
        elif block.text("type") == "tool_use":
            yield f"> {_describe_call(block.text('name'), block.child('input'))}"
        elif block.flag("is_error"):
            yield f"! {safe_line(block.text('content'), 300)}"


def _describe_call(tool: str, arguments: Fields) -> str:
    name = safe_line(tool, 100)
    subject = arguments.text("command") or arguments.text("file_path") or arguments.text("url")
    return f"{name}({safe_line(subject, 200)})" if subject else name
