import pytest

from tests.support.items import Party


@pytest.fixture
def person(app):
    return Party(app, person=True)


@pytest.fixture
def author(app):
    return Party(app, "author")


@pytest.fixture
def other(app):
    return Party(app, "other")


@pytest.fixture
async def id(person, author):
    """An item that `author` is working on."""
    id = await person.add()
    await author.claim_item(id)
    return id
