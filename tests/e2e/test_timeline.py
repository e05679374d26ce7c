"""The real Claude Code: the tree is the script's, and the tokens are the model's."""

import itertools
import uuid

from tests.support.claude import ClaudeCode
from tests.support.model import Gate, use
from tests.support.transcripts import timeline_of
from tests.support.waiting import eventually

NAMES = {
    "input": "input_tokens",
    "output": "output_tokens",
    "cache_read": "cache_read_input_tokens",
    "cache_write": "cache_creation_input_tokens",
}


def order(name, background):
    return use("Agent", description=name, prompt=f"[[{name}]]", run_in_background=background)


def billed(replies):
    return {name: sum(reply["usage"][key] for reply in replies) for name, key in NAMES.items()}


def test_the_tree_and_the_tokens_are_exact_also_after_a_resume_and_a_fork(desk, user, model):
    repo = desk.repo()
    desk.standup("init", cwd=repo)
    scripts = {
        "main": [order("outer", False), order("aside", True), {"text": "Delegated."}],
        "outer": [{"text": "Reading.", **use("Read", file_path=repo / "src/a.py")}],
        "inner": [use("Bash", command="exit 3")],
        "again": [use("Bash", command="true")],
    }
    scripts["outer"].append(order("inner", False))
    # No two messages cost the same, so none can stand in for another.
    for number, step in enumerate(itertools.chain(*scripts.values()), 1):
        step["usage"] = {key: number * 7**power for power, key in enumerate(NAMES.values(), 1)}
    aside, forking = Gate(), Gate()
    model.scripts = {**scripts, "aside": [aside], "fork": [use("Bash", command="true"), forking]}
    claude = ClaudeCode(desk, model)

    def expect_tokens(session_id, replies):
        def tokens():
            return timeline_of(user, session_id).get("tokens")

        eventually(lambda: tokens() == billed(replies), explain=lambda: (tokens(), billed(replies)))

    first = claude.headless(repo, "[[main]]")
    me = first.session_id
    aside.wait()
    eventually(lambda: any("Delegated." in str(reply) for reply in model.replies))
    user.expect(me, tokens=billed(model.replies))
    aside.open()
    assert first.wait(60) == 0
    expect_tokens(me, model.replies)

    page = timeline_of(user, me)
    labels = {agent["id"]: agent["label"] or "main" for agent in page["agents"]}
    tree = {labels[a["id"]]: (labels[a["parent"]], a["background"]) for a in page["agents"][1:]}
    assert tree == {"outer": ("main", False), "inner": ("outer", False), "aside": ("main", True)}
    delegations = [e for e in page["events"] if e["kind"] in ("order", "report")]
    assert [(labels[e["agent"]], e["kind"], e["label"]) for e in delegations] == [
        ("main", "order", "outer"),
        ("outer", "order", "inner"),
        ("outer", "report", "inner"),
        ("main", "report", "outer"),
        ("main", "order", "aside"),
        ("main", "report", "aside"),
    ]
    results = [(labels[e["agent"]], e["ok"]) for e in page["events"] if e["kind"] == "results"]
    assert results == [("outer", True), ("inner", False)]
    assert "exit 3" not in str(page)

    assert claude.headless(repo, "[[again]]", "--resume", me, session_id=me).wait(60) == 0
    expect_tokens(me, model.replies)

    inherited, twin = len(model.replies), str(uuid.uuid4())
    arguments = ("--resume", me, "--fork-session", "--session-id", twin)
    fork = claude.headless(repo, "[[fork]]", *arguments, session_id=twin)
    forking.wait()
    user.expect(twin, tokens=billed(model.replies[inherited:]))
    forking.open()
    assert fork.wait(60) == 0
    expect_tokens(twin, model.replies[inherited:])
    expect_tokens(me, model.replies[:inherited])
    prompts = [e["text"] for e in timeline_of(user, twin)["events"] if e["kind"] == "user"]
    assert prompts == ["[[main]]", "[[again]]", "[[fork]]"]
