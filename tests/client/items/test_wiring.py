import json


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
