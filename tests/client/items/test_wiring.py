import json

from hypothesis import given
from hypothesis import strategies as st

from standup_client.items.bridge import Bridge


def test_init_wires_the_tools_with_no_token_and_uninstall_takes_only_them(desk, user):
    repo = desk.repo()
    theirs = json.dumps({"numStartups": 3, "mcpServers": {"db": {"command": "db"}}}, indent=2)
    state = desk.write(".claude/.claude.json", theirs)
    for scope in ([], [], ["--shared"]):
        desk.standup("init", "--agent", "claude", "cursor", *scope, cwd=repo)
        files = [path for path in repo.rglob("*") if path.is_file()] + [state]
        assert not any(user.token.encode() in path.read_bytes() for path in files)
        assert scope or desk.git(repo, "status", "--porcelain") == ""

    settings = [json.loads(state.read_text())["projects"][str(repo)]]
    settings += [
        json.loads((repo / name).read_text()) for name in (".mcp.json", ".cursor/mcp.json")
    ]
    assert str(desk.home) not in json.dumps(settings[1:])
    for server in (each["mcpServers"]["standup"] for each in settings):
        request = '{"id": 1, "method": "tools/list"}\n'
        assert "claim_item" in desk.run(server["command"], *server["args"], input=request).stdout

    desk.standup("uninstall", cwd=repo)
    assert state.read_text() == theirs
    assert sorted(path.name for path in repo.iterdir()) == [".git", "README.md", "src"]


def test_a_server_of_the_same_name_that_the_user_set_up_is_kept(desk):
    theirs = '{"mcpServers": {"standup": {"url": "http://desk:8080/mcp"}}}'
    repo = desk.repo(files={".mcp.json": theirs})
    desk.standup("init", "--shared", cwd=repo)
    desk.standup("uninstall", cwd=repo)
    assert (repo / ".mcp.json").read_text() == theirs


def test_with_no_board_the_bridge_starts_and_has_no_tools():
    bridge = Bridge(dict)
    assert bridge.answer(b'{"id": 0, "method": "initialize"}')["result"]["capabilities"]
    assert bridge.answer(b'{"id": 1, "method": "tools/list"}')["result"] == {"tools": []}
    assert bridge.answer(b'{"id": 2, "method": "tools/call", "params": 3}')["result"]["isError"]
    assert bridge.answer(b'{"method": "notifications/initialized"}') is None


@given(st.binary(max_size=30))
def test_the_bridge_answers_a_damaged_line_with_an_error(line):
    assert "error" in Bridge(dict).answer(b"[" + line)
