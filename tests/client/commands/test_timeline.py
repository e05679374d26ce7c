import json
import subprocess

import pytest

from tests.support.tools import STANDUP
from tests.support.transcripts import RECORDINGS, Writer, timeline_of, tokens_of
from tests.support.waiting import eventually

DELEGATION = RECORDINGS / "delegation.jsonl"
SESSION = "c743b265-35e0-40ab-ae09-14ab6b886b2a"


def test_an_old_transcript_is_replayed_once_however_often_and_logged(desk, user):
    link = desk.standup("replay", DELEGATION, env={"STANDUP_SHARE": "full"})
    assert (link.stdout, link.stderr) == (f"{user.url}/?view=timeline&session={SESSION}\n", "")
    assert "nested done" in desk.standup("log", SESSION).stdout

    desk.standup("replay", DELEGATION)
    lines = [" ".join(line.split()[1:]) for line in desk.standup("log", "c74").stdout.splitlines()]
    assert lines[2:8] == [
        "main > [[main]]",
        "main → delegated: Write notes",
        "↳ Write notes replied (1 word)",
        "↳ Write notes edited 1 file, ran 1 command (notes.md)",
        "↳ Write notes → delegated: Nested",
        "↳ Nested ran 1 command",
    ]
    assert "↳ Nested 200 in, 80 out, 6,000 cache read, 400 cache write" in lines
    assert "STANDUP_SHARE=full" in lines[-1]
    whole = json.loads(desk.standup("log", "c74", "--json").stdout)
    assert whole["events"] == timeline_of(user, SESSION)["events"]
    assert (whole["tokens"], len(whole["agents"])) == (tokens_of(16), 5)


def test_replay_draws_a_bar_reads_a_last_line_with_no_newline_and_counts_damage(desk, user):
    main = Writer(desk.home / "old.jsonl")
    main.append(b"damaged\n" + main.user_line("Go").strip())
    # The pipe keeps what the bar erases.
    command = f"{STANDUP} replay old.jsonl; sleep 60"
    terminal = desk.terminal("sh", "-c", f"read go; {command}")
    terminal.tmux("pipe-pane", f"cat > {desk.home}/drawn")
    terminal.press("Enter")
    assert "skipped 1 damaged line" in terminal.expect("session=old")
    eventually(lambda: "█ 100%" in (desk.home / "drawn").read_text(errors="replace"))
    assert [event["text"] for event in timeline_of(user, "old")["events"]] == ["Go"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["replay", "missing.jsonl"], "No such file"),
        (["replay", "."], "not a regular file"),
        (["replay", ".gitconfig"], "holds no conversation"),
        (["replay", min(RECORDINGS.glob("*/*/*.jsonl"))], f"replay {DELEGATION}"),
        (["log", "nope"], 'no timeline of yours matches "nope"'),
    ],
)
def test_a_mistake_gets_one_line_with_its_cause(desk, arguments, cause):
    result = desk.standup(*arguments, check=False)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert cause in result.stderr


def test_log_follows_until_the_session_ends(desk, user):
    def send(name):
        events = [{"id": name, "kind": "user", "at": 1}]
        user.request("POST", "/sessions/s/timeline", {"events": events})

    user.post("s")
    send("first")
    log = desk.start(STANDUP, "log", "s", "--follow", "--json", stdout=subprocess.PIPE)
    assert json.loads(log.stdout.readline())["id"] == "first"
    send("first")
    send("second")
    assert json.loads(log.stdout.readline())["id"] == "second"
    user.request("DELETE", "/sessions/s")
    assert (log.wait(30), log.stdout.read()) == (0, b"")
