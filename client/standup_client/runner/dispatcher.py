"""Takes jobs from the board, runs each in a thread, and reports how it ended."""

from __future__ import annotations

import logging
import threading
import time
from collections import defaultdict
from contextlib import suppress
from queue import Empty, SimpleQueue

from standup_client.api import feed
from standup_client.api.board import Board, Json, session_path, with_repo
from standup_client.base.config import Config
from standup_client.base.errors import Away, Failure, Refused, SignedOut, Unconfigured
from standup_client.base.redact import safe_line
from standup_client.base.text import count
from standup_client.base.typed import Malformed, decode, encode
from standup_client.git.checkout import place_of
from standup_client.items.calls import TIMEOUT
from standup_client.runner import agent, roles, settings
from standup_client.runner.home import Home
from standup_client.runner.job import LONG_REST, PAUSED, Job, Stopped
from standup_client.runner.merge import Merger
from standup_client.runner.process import Program
from standup_client.runner.protocol import NextJobReply, NextJobRequest, Result, finish_job_request
from standup_client.runner.worktrees import drop_scratch

POLL_EVERY = 10.0

log = logging.getLogger("standup.runner")


class Dispatcher:
    def __init__(self, home: Home, config: Config) -> None:
        self._home, self._config = home, config
        self._board = Board(config.url, config.token)
        self._place = place_of(home.root)
        self._concurrency = settings.load(home, agent.VENDOR).concurrency
        self._merger = Merger()
        self._jobs: dict[str, Job] = {}
        self._threads: dict[str, threading.Thread] = {}
        # A job waits for its item's last one, which may still be stopping in the same worktree.
        self._item_locks: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)
        # A queue, since a signal handler may put to one.
        self._wakeups: SimpleQueue[None] = SimpleQueue()
        self._is_stopping = False
        self._rest_until, self._rest_cause = 0.0, ""
        self._written_status = self._last_error = ""
        # By item. A merge that waits is tried often, and logged once.
        self._last_logged: dict[int, str] = {}

    def run(self) -> None:
        self._adopt_jobs()
        threading.Thread(target=self._listen, daemon=True).start()
        try:
            while not self._is_stopping:
                self._poll()
                self._sleep()
        finally:
            self._shut_down()

    def stop(self) -> None:
        self._is_stopping = True
        self._wakeups.put(None)

    def _adopt_jobs(self) -> None:
        """Go on with the last runner's jobs. The board gives out again any that are dropped."""
        for job in Job.read_journals(self._home):
            program = Program(job)
            is_ours = job.board_url == self._config.url
            if is_ours and job.result:
                self._jobs[job.id] = job
            elif is_ours and program.pid and job.role != "merge":
                log.info("#%d %s: adopted from the last runner", job.item.id, job.role)
                self._start_thread(job)
            else:
                program.stop()
                drop_scratch(job)
                job.delete_journal()

    def _listen(self) -> None:
        with suppress(SignedOut):  # The next poll meets that too.
            board = Board(self._config.url, self._config.token)
            for event, _ in feed.listen(board, with_repo("/stream", self._place.repo_id)):
                if event in ("snapshot", "item", "item_repo", "item_repo_moved"):
                    self._wakeups.put(None)

    def _sleep(self) -> None:
        rest = self._rest_until - time.time()
        with suppress(Empty):
            self._wakeups.get(timeout=rest if 0 < rest < POLL_EVERY else POLL_EVERY)
            while True:
                self._wakeups.get_nowait()

    def _poll(self) -> None:
        error = ""
        try:
            self._report_results()
            while not self._is_stopping and self._take_job():
                pass
        except (Away, Refused, OSError) as failure:
            error = str(failure)
        except Malformed as failure:
            error = f"cannot read the board's job ({failure}); use the same release on both"
        if error != self._last_error:
            log.warning(error or "the board is back")
            self._last_error = error
        if (status := error or self._status()) != self._written_status:
            with suppress(OSError):
                self._home.write_status(status)
                self._written_status = status

    def _take_job(self) -> bool:
        """Ask the board for a job, and start it. False if there was none."""
        request = NextJobRequest(
            runner=self._home.runner_id,
            repo=self._place.repo_id,
            clone=self._place.clone,
            machine=self._config.machine,
            running=tuple(self._jobs),
            has_room=self._agent_count() < self._concurrency,
            is_resting=time.time() < self._rest_until,
            status=self._status(),
        )
        reply = decode(NextJobReply, self._call("next_job", encode(request)))
        for id in reply.cancelled:
            self._jobs[id].stopping.set()
        if reply.job:
            job = Job.accept(self._home, reply.job, self._config.url)
            if job.role != "merge":
                self._rest_until = 0  # Either it is over, or a person has said to try now.
                log.info("#%d %s: %s", job.item.id, job.role, safe_line(job.item.title))
            self._start_thread(job)
        return reply.job is not None

    def _start_thread(self, job: Job) -> None:
        thread = threading.Thread(target=self._run_job, args=[job, self._item_locks[job.item.id]])
        self._jobs[job.id], self._threads[job.id] = job, thread
        thread.start()

    def _run_job(self, job: Job, item_lock: threading.Lock) -> None:
        with item_lock:
            result = self._attempt(job)
        summary = f"{job.role}: {result.outcome}. {safe_line(result.text, 200)}"
        if result.outcome != "waiting" or summary != self._last_logged.get(job.item.id):
            log.info("#%d %s", job.item.id, summary)
        self._last_logged[job.item.id] = summary
        with suppress(OSError):  # On a full disk, the board can still be told.
            job.save_result(result)
        self._wakeups.put(None)

    def _attempt(self, job: Job) -> Result:
        act = {"review": roles.review, "merge": self._merger.merge}.get(job.role, roles.work)
        try:
            current = settings.load(self._home, agent.VENDOR)
            self._concurrency = current.concurrency
            return act(job, current)
        except Stopped:
            return PAUSED
        except Unconfigured as failure:
            return Result("waiting", str(failure), rest_until=time.time() + LONG_REST)
        except (Failure, OSError) as failure:
            return Result("failed", safe_line(str(failure)))
        except Exception as error:
            log.exception("#%d %s: a fault in the runner", job.item.id, job.role)
            return Result("failed", safe_line(f"a fault in the runner: {error!r}"))
        finally:
            Program(job).stop()

    def _report_results(self) -> None:
        for job in list(self._jobs.values()):
            result = job.result
            if result is None:
                continue
            if result.rest_until > self._rest_until:
                self._rest_until, self._rest_cause = result.rest_until, result.text
            try:
                self._call("finish_job", finish_job_request(job.spec, result))
            except Refused as refusal:
                failed = Result("failed", f"the board refused the result: {refusal}")
                with suppress(Refused):  # It does not know the item at all.
                    self._call("finish_job", finish_job_request(job.spec, failed))
            if thread := self._threads.pop(job.id, None):
                thread.join()
            self._jobs.pop(job.id).delete_journal()

    def _call(self, operation: str, request: Json) -> Json:
        return self._board.call("POST", f"/ops/{operation}", request, TIMEOUT)

    def _shut_down(self) -> None:
        for job in self._jobs.values():
            job.stopping.set()
        for thread in self._threads.values():
            thread.join()
        with suppress(Failure), self._board:
            self._report_results()
            self._board.call("DELETE", session_path(self._home.runner_id))
        log.info("stopped")

    def _agent_count(self) -> int:
        return sum(job.role != "merge" for job in self._jobs.values())

    def _status(self) -> str:
        if time.time() < self._rest_until:
            return safe_line(f"resting ({self._rest_cause})", 300)
        return f"{self._agent_count()} of {count(self._concurrency, 'agent')} busy"
