import contextlib
import os
import uuid

import pytest
from hypothesis import HealthCheck, settings

from tests.support.app import Caller, app_with
from tests.support.machine import Machine
from tests.support.model import ScriptedModel
from tests.support.server import Server
from tests.support.tools import program
from tests.support.waiting import Clock

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _scratch_home(tmp_path, monkeypatch):
    """Code that runs in this process must not find the real HOME or agent either."""
    agents = ("CLAUDE", "CODEX_", "GEMINI_", "CURSOR_", "COPILOT_", "OPENCODE")
    prefixes = ("XDG_", "STANDUP_", "GIT_", *agents)
    for name in [name for name in os.environ if name.startswith(prefixes)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "desk"))


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
async def app(clock):
    async with app_with(clock) as app:
        yield app


@pytest.fixture
def ada(app):
    return Caller(app, "ada")


@pytest.fixture
async def team(clock):
    async with app_with(clock, standup_team=True) as app:
        yield app


@pytest.fixture
def machines(tmp_path):
    """Makes a machine of the given name."""
    with contextlib.ExitStack() as stack:
        yield lambda name: stack.enter_context(contextlib.closing(Machine(tmp_path / name, name)))


@pytest.fixture
def machine(machines):
    return machines("desk")


@pytest.fixture(scope="session")
def _shared_server(tmp_path_factory):
    with contextlib.closing(Machine(tmp_path_factory.mktemp("server"))) as host:
        server = Server(host)
        yield server
        assert "Traceback" not in server.log.read_text()


@pytest.fixture
def user(_shared_server):
    """A new owner on a running board. Owners see nothing of each other, so tests share one."""
    return _shared_server.user(f"user-{uuid.uuid4().hex[:8]}")


@pytest.fixture
def desk(machine, user):
    """A machine that is logged in as `user`."""
    return machine.log_in(user.url, user.token)


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture(scope="module")
def browser():
    """Not for a module with async tests: Playwright's own loop runs while this lasts."""
    from tests.support.browser import chromium

    with chromium(program("chromium", "chromium-browser", "google-chrome")) as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A tab in a new profile. An uncaught error or a blocked resource fails the test."""
    problems = []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.set_default_timeout(15_000)
        context.on("weberror", lambda error: problems.append(error.error))
        context.on("console", lambda m: "Security Policy" in m.text and problems.append(m.text))
        yield context.new_page()
    assert not problems
