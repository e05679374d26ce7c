"""A real runner in a real repo, with a stand-in for the agent."""

from pathlib import Path

from standup_client.runner.home import Home
from standup_client.runner.job import Job
from standup_client.runner.process import Program
from tests.support.items import REPO, Person
from tests.support.tools import STANDUP
from tests.support.waiting import eventually

STAND_IN = Path(__file__).with_name("stand_in_agent.sh")
HOLD = 'echo $$ >"$HOME/stage/held"; until [ -e "$HOME/stage/open" ]; do sleep 0.05; done'


class Shop:
    def __init__(self, machine, person: Person, repo, repo_id=REPO):
        self.machine, self.person, self.repo, self.repo_id = machine, person, repo, repo_id
        self.home, self.stage = Home(str(repo)), machine.home / "stage"
        self.stage.mkdir(exist_ok=True)
        self.process = None

    def configure(self, **settings):
        lines = (f"{k}='{v}'\n" for k, v in {"RUNNER_AGENT": STAND_IN, **settings}.items())
        self.machine.write(self.home.settings, "".join(lines))

    def start(self, env=None, **settings):
        if settings or not self.home.settings.exists():
            self.configure(**settings)
        self.process = self.machine.start(STANDUP, "runner", "start", cwd=self.repo, env=env)
        eventually(self._has_started, explain=self.log)

    def _has_started(self):
        runner = self.home.running_runner()
        return runner and runner.pid == self.process.pid

    def kill(self):
        self.process.kill()
        self.process.wait()

    def cast(self, role, script):
        """Shell that the stand-in runs first. Unless that exits, it then does its job."""
        (self.stage / role).write_text(script)

    def ready(self, title="Fix login", **fields):
        id = self.person.add(title, self.repo_id, **{"merge_authority": "pre_approved", **fields})
        self.person.do("transition", id, to="ready")
        return id

    def held(self):
        """The pid of the agent or check that is waiting for `release`."""
        path = self.stage / "held"
        return int(eventually(lambda: path.exists() and path.read_text(), explain=self.log))

    def release(self):
        (self.stage / "open").touch()

    def told(self, role, id):
        """The arguments and the prompt of each turn."""
        return [path.read_text() for path in sorted(self.stage.glob(f"{role}.{id}.*"))]

    def worktree(self, id):
        return self.home.worktrees / f"item-{id}"

    def git(self, *arguments):
        return self.machine.git(self.repo, *arguments)

    def standup(self, *arguments, **options):
        return self.machine.standup("runner", *arguments, cwd=self.repo, **options)

    def log(self):
        return self.home.log.read_text() if self.home.log.exists() else ""

    def close(self):
        if self.process:
            self.kill()
        if self.home.running_runner():
            self.standup("stop")
        for job in Job.read_journals(self.home):
            Program(job).stop()
        assert "Traceback" not in self.log(), self.log()
