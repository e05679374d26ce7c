import contextlib

import pytest

from standup_client.git.checkout import place_of
from tests.support.items import Person
from tests.support.runner import Shop


@pytest.fixture
def person(user):
    return Person(user)


@pytest.fixture
def shops(desk, person):
    """Makes a runner's surroundings in the given repo."""
    with contextlib.ExitStack() as stack:

        def shop(repo, machine=desk, person=person):
            made = Shop(machine, person, repo, place_of(str(repo)).repo_id)
            return stack.enter_context(contextlib.closing(made))

        yield shop


@pytest.fixture
def shop(shops, desk):
    return shops(desk.repo())
