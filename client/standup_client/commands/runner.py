"""runner."""

from __future__ import annotations

import argparse
import logging
import logging.handlers
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator

from standup_client import sharing
from standup_client.base import config, processes
from standup_client.base.errors import Failure
from standup_client.base.text import plain
from standup_client.commands.running import Parser, show
from standup_client.runner import settings
from standup_client.runner.home import Home
from standup_client.runner.job import PAUSED, Job
from standup_client.runner.process import Program
from standup_client.runner.repo import find_base
from standup_client.runner.worktrees import drop_scratch, unlanded_worktrees
from standup_client.wiring.mcp import own_command

WAIT_LIMIT = 30.0


def runner(parser: Parser) -> int:
    actions = {"init": _init, "start": _start, "stop": _stop, "status": _status, "logs": _logs}
    parser.add_argument("action", choices=actions, nargs="?", default="status")
    parser.add_argument("--detach", action="store_true", help="start: in the background")
    parser.add_argument("--follow", "-f", action="store_true", help="logs: keep printing")
    args = parser.parse()
    actions[args.action](Home.here(), args)
    return 0


def _init(home: Home, args: argparse.Namespace) -> None:
    home.create()
    text = f'Set RUNNER_VERIFY in {home.settings}, and then run "standup runner start".'
    show(args, {"settings": str(home.settings)}, text)


def _start(home: Home, args: argparse.Namespace) -> None:
    from standup_client.runner.agent import VENDOR
    from standup_client.runner.dispatcher import Dispatcher, log

    login = config.require()
    sharing.require_shared(home.root)
    home.create()
    current = settings.load(home, VENDOR)
    base = find_base(home.root, current.base_branch)
    terms = (
        f"with {current.mode}, merging into {base.name} "
        f"{'after RUNNER_VERIFY' if current.verify else 'untested (set RUNNER_VERIFY)'}"
    )
    if args.detach:
        pid = _detach(home)
        show(args, {"running": True, "pid": pid}, f"runner {pid} has started, {terms}")
        return
    with home.locked():
        file = logging.handlers.RotatingFileHandler(home.log, "a", 2**20, 1, "utf-8")
        handlers: list[logging.Handler] = [file, logging.StreamHandler(sys.stdout)]
        logging.basicConfig(
            level="INFO", format="%(asctime)s %(message)s", datefmt="%F %T", handlers=handlers
        )
        dispatcher = Dispatcher(home, login)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                signal.signal(number, lambda *_: dispatcher.stop())
        log.info("started as process %d for %s, %s", os.getpid(), login.url, terms)
        try:
            dispatcher.run()
        except Failure as failure:
            file.handle(logging.makeLogRecord({"msg": str(failure)}))
            raise


def _detach(home: Home) -> int:
    """Returns once it has had its first word with the board."""
    errors = home.folder / "runner.err"
    with errors.open("wb") as stderr:
        child = subprocess.Popen(
            own_command("runner", "start"),
            cwd=home.root,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=stderr,
            start_new_session=True,
        )
    for _ in _poll_or_fail('the runner is slow to start; see "standup runner logs"'):
        if child.poll() is not None:
            raise Failure(errors.read_text("utf-8", "replace").removeprefix("standup: ").strip())
        running = home.running_runner()
        if running and running.pid == child.pid:
            break
    return child.pid


def _stop(home: Home, args: argparse.Namespace) -> None:
    """Also the agents of a runner that was killed."""
    if running := home.running_runner():
        pid = running.pid
        os.kill(pid, signal.SIGTERM)
        for _ in _poll_or_fail(
            f"runner {pid} is still finishing a git command, and will then stop"
        ):
            if not processes.is_running(pid, running.started):
                break
    for job in Job.read_journals(home):
        if (program := Program(job)).is_running:
            program.stop()
            drop_scratch(job)
            job.save_result(PAUSED)
    text = "the runner has stopped; its items go on at the next start"
    show(args, {"running": False}, text if running else "no runner is running")


def _status(home: Home, args: argparse.Namespace) -> None:
    running = home.running_runner()
    folders = [str(folder) for folder in unlanded_worktrees(home)]
    kept = sorted(str(folder) for folder in home.kept.glob("*"))
    jobs = [
        {"item": job.item.id, "role": job.role, "title": job.item.title}
        for job in sorted(Job.read_journals(home), key=lambda job: job.item.id)
        if not job.result
    ]
    pid = status = None
    if running:
        pid, status = running.pid, running.status
    lines = [
        f"runner {pid}: {status}" if running else 'not running; run "standup runner start"',
        *("  #{item} {role}: {title}".format_map(job) for job in jobs),
        *(["worktrees with work that has not landed:"] if folders else []),
        *(f"  {folder}" for folder in folders),
        *(["files that git ignored, kept until you delete them:"] if kept else []),
        *(f"  {folder}" for folder in kept),
    ]
    state = {
        "running": bool(pid),
        "pid": pid,
        "status": status,
        "jobs": jobs,
        "worktrees": folders,
        "kept": kept,
    }
    show(args, state, "\n".join(map(plain, lines)))


def _logs(home: Home, args: argparse.Namespace) -> None:
    if not home.log.exists():
        raise Failure('this repo\'s runner has never run; run "standup runner start"')
    for line in _lines(home, args.follow):
        show(args, {"line": line}, plain(line))
        sys.stdout.flush()


def _lines(home: Home, follow: bool) -> Iterator[str]:
    position = 0
    while True:
        with home.log.open("a+b") as file:
            file.seek(position if file.tell() >= position else 0)  # It starts anew when it is full.
            yield from (line.decode(errors="replace").rstrip() for line in file)
            position = file.tell()
        if not follow:
            return
        time.sleep(0.25)


def _poll_or_fail(otherwise: str) -> Iterator[None]:
    deadline = time.monotonic() + WAIT_LIMIT
    while time.monotonic() < deadline:
        yield
        time.sleep(0.02)
    raise Failure(otherwise)
