"""The directions of imports, and a manual that leaves nothing out."""

import ast
import re
import sys
from graphlib import TopologicalSorter

import pytest

from board.settings import Settings
from standup_client.agents import AGENTS
from standup_client.commands.verbs import VERBS
from tests.support.tools import ROOT

CLIENT = ROOT / "client/standup_client"
PAGES = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]
MANUAL = "\n".join(page.read_text() for page in PAGES)


def imports(folder):
    """Each module that a file in this folder imports, with that file's name."""
    paths = list((ROOT / folder).rglob("*.py"))
    assert paths
    for path in paths:
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from ((path.name, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((path.name, f"{node.module}.{alias.name}") for alias in node.names)


def test_the_client_needs_only_the_standard_library():
    allowed = {*sys.stdlib_module_names, "standup_client"}
    found = {(file, name.partition(".")[0]) for file, name in imports("client")}
    assert {pair for pair in found if pair[1] not in allowed} == {("host.py", "board")}


def test_the_server_never_imports_the_client():
    assert [pair for pair in imports("board") if pair[1].startswith("standup_client")] == []


@pytest.mark.parametrize(
    ("package", "allowed"),
    [
        ("presence", {"__version__", "errors", "fields", "loops", "storage"}),
        ("storage", {"errors"}),
        ("auth", {"errors", "fields", "loops", "settings", "storage"}),
        (
            "web",
            {
                "__version__",
                "alerts",
                "auth",
                "core",
                "errors",
                "fields",
                "host",
                "loops",
                "presence",
                "settings",
            },
        ),
    ],
)
def test_imports_point_one_way(package, allowed):
    used = {
        name.split(".")[1] for _, name in imports(f"board/{package}") if name.startswith("board.")
    }
    assert used - {package} <= allowed


def client_files():
    return {path.relative_to(CLIENT).as_posix(): path.read_text() for path in CLIENT.rglob("*.py")}


def test_the_clients_packages_form_no_cycle():
    needs = {}
    for path, source in client_files().items():
        package = path.partition("/")[0].removesuffix(".py")
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("standup_client"):
                used = {f"{node.module}.{alias.name}".split(".")[1] for alias in node.names}
                needs.setdefault(package, set()).update(used - {package})
    assert "agents" in needs["relay"]
    TopologicalSorter(needs).prepare()


def test_vendors_names_stay_in_their_adapters():
    # A cursor is also a place in a list or on a screen, and is then written in lower case.
    names = "|".join(name for name in AGENTS if name != "cursor")
    vendor = re.compile(rf"(?i:{names})|Cursor|CURSOR|\.cursor/")
    naming = {path for path, source in client_files().items() if vendor.search(source)}
    in_adapters = {path for path in naming if re.match(rf"agents/({'|'.join(AGENTS)})/", path)}
    assert naming - in_adapters == {"agents/__init__.py", "runner/agent.py"}


def test_what_differs_by_platform_is_in_one_module():
    differing = re.compile(r"sys\.platform|[\"']/proc/")
    paths = {path for path, source in client_files().items() if differing.search(source)}
    assert paths == {"base/system.py", "hook.py"}


def test_the_relays_core_has_no_means_of_io():
    outside = ("os", "time", "threading", "socket", "subprocess", "logging", "random", "pathlib")
    sides = tuple(f"standup_client.relay.{name}" for name in ("sources", "sinks", "timelines"))
    assert [
        (file, name)
        for file, name in imports("client/standup_client/relay/core")
        if name.partition(".")[0] in outside or name.startswith(sides)
    ] == []


def test_every_setting_is_documented():
    client = "".join(path.read_text() for path in (ROOT / "client").rglob("*.py"))
    names = {
        *map(str.upper, Settings.model_fields),
        *re.findall(r'"((?:STANDUP|RUNNER)_[A-Z_]+)"', client),
    }
    assert {name for name in names if not re.search(rf"`{name}\b", MANUAL)} == set()


def test_every_verb_is_documented():
    reference = (ROOT / "docs/cli.md").read_text()
    assert [verb for verb in VERBS if not re.search(rf"`standup {verb}\b", reference)] == []


async def test_every_route_is_documented(app):
    def shape(text):
        return re.sub(r"<[^<>\n]+>", "<>", text)

    routes = [
        f"{method} {shape(rule.rule)}"
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.endpoint != "static"
    ]
    assert [
        route for route in routes if not re.search(f"`{re.escape(route)}[`[?]", shape(MANUAL))
    ] == []


def test_every_link_in_the_manual_leads_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            headings = (
                re.findall(r"(?m)^#+ (.*)", target.read_text())
                if anchor and target.exists()
                else []
            )
            anchors = [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append((page.name, path, anchor))
    assert broken == []
