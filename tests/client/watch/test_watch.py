import json
import os
import re
import signal
import subprocess

import pytest

from standup_client.api.feed import BoardSnapshot
from standup_client.api.records import read
from standup_client.watch.cells import cells
from standup_client.watch.screen import Screen
from tests.support.app import Caller
from tests.support.stand_ins import Proxy
from tests.support.tools import STANDUP
from tests.support.waiting import eventually


async def shown(team, keys=""):
    """What ada sees at 80x24."""
    screen = Screen("api", bell=False)
    screen.hear(read(BoardSnapshot, await Caller(team, "ada").call("GET", "/snapshot")))
    for key in keys:
        screen.press(key)
    return re.sub(r"\x1b\[[\d;]*\w", "", "\n".join(screen.render(80, 24)))


async def test_a_teammates_turn_is_theirs_and_is_not_counted(team):
    for state in ("needs_you", "your_turn"):
        await Caller(team, "bob").post(state, state=state)
    assert re.findall(r"needs \w+|\w+ turn", await shown(team)) == ["needs them", "their turn"]


async def test_a_long_goal_hides_neither_the_other_session_nor_where_you_are_needed(team):
    ada = Caller(team, "ada")
    await ada.post("a", goal="直す" * 80, state="needs_you", machine="laptop", files=["x.py"])
    await ada.post("b", goal="Ship", files=["x.py"])
    text = await shown(team)
    assert "… · api on laptop\n" in text
    assert "… and Ship\n" in text


async def test_overlaps_that_are_left_out_are_counted_and_a_filter_shows_them(team):
    ada = Caller(team, "ada")
    await ada.post("x", goal="x", files=[f"{number}.py" for number in range(8)])
    for number in range(8):
        await ada.post(f"s{number}", files=[f"{number}.py"])
    assert "6 of 8 pairs" in await shown(team)
    assert (await shown(team, "/is:overlap")).count(" and x") == 8


def test_the_screen_says_when_the_board_is_of_another_release():
    screen = Screen("api", bell=False)
    screen.hear(read(BoardSnapshot, {"owner": "ada", "sessions": []}))
    assert "the board has 0.1.0; upgrade the board" in "".join(screen.render(100, 24))


def test_the_screen_answers_in_order_and_fits_each_size(desk, user):
    user.post("a", goal="ログインを直す🙂" * 30, active_branch="fix/login", files=["x.py"])
    user.post(
        "b",
        goal="Ship it",
        state="needs_you",
        waiting_for="a question",
        active_branch="ship",
        files=["x.py"],
    )
    user.post("parked:c", type="parked", goal="Later")
    watch = desk.terminal(STANDUP, "watch", size=(80, 24))
    for width, height in ((80, 24), (200, 50), (80, 24)):
        watch.tmux("resize-window", "-x", width, "-y", height)

        def settled(height=height):
            lines = watch.screen().splitlines()
            return (
                len(lines) == height and "standup" in lines[0] and "● live" in lines[-1] and lines
            )

        lines = eventually(settled, explain=watch.screen)
        headings = [
            line.strip()
            for line in lines
            if line.strip() in ("Needs you", "Overlaps", "api", "Parked")
        ]
        assert headings == ["Needs you", "Overlaps", "api", "Parked"]
        columns = {
            cells(line.rpartition(branch)[0])
            for line in lines
            for branch in ("  fix/login", "  ship")
            if branch in line
        }
        assert len(columns) == 1
        assert max(map(cells, lines)) <= width


def test_it_scrolls_filters_and_rings(desk, user):
    for number in range(30):
        user.post(f"s{number}", goal=f"Goal n{number:02}")
    watch = desk.terminal(STANDUP, "watch", "--bell", size=(80, 24))
    assert "Goal n29" not in watch.expect("Goal n00")
    watch.press("G")
    assert "Goal n00" not in watch.expect("Goal n29")
    watch.type("/goal n17")
    eventually(lambda: watch.screen().count("Goal") == 1 and "Goal n17" in watch.screen())
    watch.press("Escape")
    watch.expect("Goal n01")
    assert watch.ask("window_bell_flag") == "0"
    user.post("s3", state="needs_you")
    eventually(lambda: watch.ask("window_bell_flag") == "1")


def test_it_says_when_it_is_not_live_and_recovers(machine, user):
    with Proxy(user.server.port) as proxy:
        watch = machine.log_in(proxy.url, user.token).terminal(STANDUP, "watch")
        watch.expect("No sessions")
        proxy.is_up = False
        proxy.cut()
        watch.expect("not live")
        user.post("a", goal="Meanwhile")
        proxy.is_up = True
        assert "● live" in watch.expect("Meanwhile")


@pytest.mark.parametrize("ending", ["q", "C-c", signal.SIGTERM])
def test_every_exit_gives_the_terminal_back(desk, ending):
    script = f"trap : INT; stty -g > before; sh -c 'echo $$ > pid; exec {STANDUP} watch'; stty -g > after; echo back; sleep 60"
    watch = desk.terminal("sh", "-c", script)
    watch.expect("● live")
    if isinstance(ending, str):
        watch.press(ending)
    else:
        os.kill(int((desk.home / "pid").read_text()), ending)
    assert "Traceback" not in watch.expect("back")
    assert [watch.ask(flag) for flag in ("alternate_on", "cursor_flag", "wrap_flag")] == [
        "0",
        "1",
        "1",
    ]
    assert (desk.home / "before").read_text() == (desk.home / "after").read_text()


def test_a_pipe_gets_a_line_per_change_and_none_for_a_heartbeat(desk, user):
    options = {"stdout": subprocess.PIPE, "text": True}
    text, data = (
        desk.start(STANDUP, "watch", *flags, **options).stdout for flags in ([], ["--json"])
    )
    assert (text.readline()[10:], json.loads(data.readline())) == ("live\n", {"event": "live"})
    user.post("a", goal="Ship")
    assert text.readline().endswith("desk  Ship\n")
    assert json.loads(data.readline())["goal"] == "Ship"
    user.post("a")
    user.request("DELETE", "/sessions/a")
    assert text.readline()[10:] == "api  a  gone\n"
    assert json.loads(data.readline())["event"] == "gone"
