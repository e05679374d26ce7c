from standup_client.git.checkout import place_of


def test_worktrees_and_clones_of_a_repo_with_no_remote_are_one_repo(machine):
    repo, stranger = machine.repo(remote=None), machine.repo("other/api", remote=None)
    folders = [repo / "src", machine.worktree(repo, "login"), machine.clone(repo, "copy")]
    places = [place_of(str(folder)) for folder in folders]
    assert {place[:2] for place in places} == {place_of(str(repo))[:2]}
    assert [(place.repo, place.active_branch) for place in places[:2]] == [
        ("api", "main"),
        ("api", "login"),
    ]
    assert places[0].path == str(repo)
    assert place_of(str(stranger)).repo_id != places[0].repo_id


def test_a_detached_head_an_empty_repo_and_a_plain_folder_each_have_a_place(machine):
    repo = machine.repo()
    machine.git(repo, "checkout", "-q", "--detach")
    assert place_of(str(repo))[:4] == ("api", "github.com/acme/api", str(repo), None)
    machine.git(machine.home, "init", "-q", "empty")
    assert place_of(str(machine.home / "empty"))[::3] == ("empty", "main")
    assert place_of(str(machine.write("notes/a", "").parent))[::3] == ("notes", None)
