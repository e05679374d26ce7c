"""The real Gemini CLI, on a scratch machine, against a scripted model."""

import json

from tests.support.claude import KEY, NO_NETWORK
from tests.support.tools import npm_tool

_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "model": {"name": "gemini-2.5-pro"},
}


class GeminiCli:
    def __init__(self, machine, model):
        self.machine = machine
        self.program = npm_tool(".bin/gemini")
        self.env = {
            **NO_NETWORK,
            "GEMINI_API_KEY": KEY,
            "GOOGLE_GEMINI_BASE_URL": model.url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",  # One process, which also starts sooner.
        }
        settings = json.dumps(_SETTINGS, indent=2)
        machine.write(".gemini/settings.json", f"// It allows comments here.\n{settings}\n")

    def headless(self, cwd, prompt, *arguments):
        command = (self.program, *arguments, "--prompt", prompt)
        return self.machine.start(*command, cwd=cwd, env=self.env)

    def interactive(self, cwd, *arguments):
        terminal = self.machine.terminal(self.program, *arguments, cwd=cwd, env=self.env)
        terminal.expect("Type your message", 60)
        return terminal
