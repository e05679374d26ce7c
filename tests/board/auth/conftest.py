import pytest

from tests.support.app import app_with
from tests.support.github import FakeGitHub


@pytest.fixture
def github():
    with FakeGitHub() as github:
        yield github


@pytest.fixture
async def linked(clock, github):
    """An app that anyone on GitHub may sign in to."""
    async with app_with(clock, **github.settings) as app:
        yield app


@pytest.fixture
def restarted(clock, tmp_path):
    """Opens the app on the same database each time."""
    return lambda **settings: app_with(clock, standup_db_path=str(tmp_path / "db"), **settings)
