import json

from standup_client import __version__
from standup_client.wiring import plugin, skill
from tests.support.tools import ROOT

MANIFEST = json.loads((ROOT / "client/.claude-plugin/plugin.json").read_text())


def test_the_plugin_has_the_hooks_that_init_wires():
    assert json.loads((ROOT / "client/hooks/hooks.json").read_text()) == plugin.hooks()


def test_the_plugin_points_at_the_very_skill_that_init_installs():
    [folder] = MANIFEST["skills"]
    assert (ROOT / "client" / folder / "SKILL.md").samefile(skill.SOURCE)


def test_a_release_reaches_the_plugins_users():
    assert MANIFEST["version"] == __version__
