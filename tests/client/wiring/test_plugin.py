import json
from importlib.metadata import version

import board
from standup_client import __version__
from standup_client.agents.registry import ADAPTERS
from standup_client.wiring import plugin, skill
from tests.support.tools import ROOT

MANIFEST = json.loads((ROOT / "client/.claude-plugin/plugin.json").read_text())


def test_the_plugin_has_the_hooks_that_init_wires():
    claude = ADAPTERS["claude"]
    entry = claude.entry(plugin.hook_command(claude, '"${CLAUDE_PLUGIN_ROOT}"'))
    hooks = json.loads((ROOT / "client/hooks/hooks.json").read_text())
    assert hooks == {"hooks": {event: [entry] for event in claude.hooks}}


def test_the_plugin_points_at_the_very_skill_that_init_installs():
    [folder] = MANIFEST["skills"]
    assert (ROOT / "client" / folder / "SKILL.md").samefile(skill.SOURCE)


def test_a_release_reaches_the_plugins_users():
    assert MANIFEST["version"] == __version__ == board.__version__ == version("standup-board")
