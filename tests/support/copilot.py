"""The real Copilot CLI, on a scratch machine, against a scripted model."""

import json

from tests.support.claude import NO_NETWORK
from tests.support.tools import npm_tool


class CopilotCli:
    def __init__(self, machine, model, repo):
        self.machine = machine
        self.program = npm_tool(".bin/copilot")
        self.env = {
            **NO_NETWORK,
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{model.url}/v1",
            "COPILOT_MODEL": "scripted",
        }
        machine.write(".copilot/config.json", json.dumps({"trustedFolders": [str(repo)]}))

    def headless(self, cwd, prompt, *arguments):
        return self.machine.start(self.program, "-p", prompt, *arguments, cwd=cwd, env=self.env)

    def interactive(self, cwd, *arguments):
        return self.machine.terminal(self.program, *arguments, cwd=cwd, env=self.env)
