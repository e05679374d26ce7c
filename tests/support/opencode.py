"""The real OpenCode, on a scratch machine, against a scripted model."""

import json

from tests.support.claude import KEY, NO_NETWORK
from tests.support.tools import npm_tool


class OpenCodeCli:
    def __init__(self, machine, model, **settings):
        self.machine = machine
        self.program = npm_tool(".bin/opencode")
        self.env = {
            **NO_NETWORK,
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            # It installs its plugins' type definitions into each folder of settings.
            "npm_config_offline": "true",
        }
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{model.url}/v1", "apiKey": KEY},
            "models": {"model": {"name": "model"}},
        }
        settings.update(autoupdate=False, model="scripted/model", provider={"scripted": provider})
        machine.write(".config/opencode/opencode.json", json.dumps(settings))

    def headless(self, cwd, prompt, *arguments):
        return self.machine.start(self.program, "run", *arguments, prompt, cwd=cwd, env=self.env)

    def interactive(self, cwd, *arguments):
        return self.machine.terminal(self.program, *arguments, cwd=cwd, env=self.env)
