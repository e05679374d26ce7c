"""Every agent that can be run here, at work on one board at the same time."""

from contextlib import ExitStack

from tests.support import claude as claude_code
from tests.support import codex as codex_cli
from tests.support.chat_completions import ChatModel
from tests.support.copilot import CopilotCli
from tests.support.dialects import GeminiModel, ResponsesModel
from tests.support.gemini import GeminiCli
from tests.support.model import Gate
from tests.support.opencode import OpenCodeCli
from tests.support.waiting import eventually

NAMES = ("terminal", "background", "codex", "gemini", "copilot", "opencode")


def test_six_sessions_of_five_agents_each_have_one_true_row(desk, user, model):
    repo = desk.repo()
    gates = {name: Gate() for name in NAMES}

    def rows():
        live = [row for row in user.rows().values() if row["type"] == "agent"]
        return sorted((row["last_prompt"] or "", row["agent"], row["state"]) for row in live)

    with ExitStack() as stack:
        responses, gemini, chat = (
            stack.enter_context(dialect()) for dialect in (ResponsesModel, GeminiModel, ChatModel)
        )
        for each in (model, responses, gemini, chat):
            each.scripts = {name: [gate] for name, gate in gates.items()}
        claude = claude_code.ClaudeCode(desk, model)
        codex = codex_cli.CodexCli(desk, responses, repo)
        headless = {
            "gemini": GeminiCli(desk, gemini),
            "copilot": CopilotCli(desk, chat, repo),
            "opencode": OpenCodeCli(desk, chat),
        }
        desk.standup("init", "--global", "--agent", "claude", "codex", *headless)

        # One at a time, since each is slow to start beside the others. All then wait on the model.
        claude_code.say(claude.interactive(repo), "[[terminal]]")
        gates["terminal"].wait()
        stack.enter_context(claude.background(repo, "[[background]]"))
        gates["background"].wait()
        terminal = codex.interactive(repo)
        codex_cli.trust_hooks(terminal)
        terminal.expect("Ask Codex")
        codex_cli.say(terminal, "[[codex]]")
        gates["codex"].wait()
        processes = []
        for name, agent in headless.items():
            processes.append(agent.headless(repo, f"[[{name}]]"))
            gates[name].wait()

        staying = [("[[background]]", "claude"), ("[[codex]]", "codex"), ("[[terminal]]", "claude")]
        everyone = [*staying, *((f"[[{name}]]", name) for name in headless)]
        eventually(lambda: rows() == sorted((*row, "working") for row in everyone), 30, rows)
        for gate in gates.values():
            gate.open()
        assert [process.wait(60) for process in processes] == [0, 0, 0]
        eventually(lambda: rows() == [(*row, "your_turn") for row in staying], 30, rows)
