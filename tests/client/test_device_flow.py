import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from standup_client.api.device_flow import DeviceFlow
from standup_client.base.errors import Away, Failure
from tests.support.github import CLIENT_ID, FakeGitHub


@pytest.fixture
def github():
    with FakeGitHub() as github:
        github.interval = 5
        yield github


def sign_in(github, client_id=CLIENT_ID):
    """Whose token it got, and how long it paused before each poll."""
    pauses = []
    flow = DeviceFlow(github.url, client_id, pauses.append)
    token = flow.wait(flow.start())
    return github.tokens.get(token), pauses


def test_it_polls_as_slowly_as_github_asks(github):
    github.polls = ["authorization_pending", "slow_down", "authorization_pending", "slow_down"]
    grant, pauses = sign_in(github)
    assert (grant.login, grant.scope) == ("ada", "user:email")
    assert pauses == [5, 5, 10, 10, 15]


def test_it_outlasts_a_short_outage(github):
    github.polls = [502, 429, "authorization_pending"]
    assert sign_in(github)[0].login == "ada"


@pytest.mark.parametrize(
    ("polls", "message"),
    [
        (["access_denied"], 'cancelled at GitHub; run "standup login"'),
        (["expired_token"], 'expired before it was entered; run "standup login"'),
        (["token_expired"], "expired before it was entered"),
        ([503] + ["authorization_pending"] * 3, "expired before it was entered"),
        ([503] * 4, "cannot reach GitHub .* answered 503"),
        (["incorrect_device_code"], r"GitHub refused the sign-in \(incorrect_device_code\)"),
    ],
)
def test_it_ends_with_the_reason(github, polls, message):
    github.polls, github.expires_in = list(polls), 20
    with pytest.raises(Failure, match=message):
        sign_in(github)


def test_an_app_that_is_set_up_wrongly_is_named(github):
    with pytest.raises(Failure, match="check its OAuth app"):
        sign_in(github, "unknown")
    github.device_flow = False
    with pytest.raises(Failure, match="Enable Device Flow"):
        sign_in(github)


@pytest.mark.parametrize("fault", [None, (200, "<html>Join the hotel's network")])
def test_github_being_away_is_said_at_once(github, fault):
    github.faults["/device/code"] = fault
    with pytest.raises(Away, match=f"cannot reach GitHub at {github.url}"):
        sign_in(github)


def test_a_board_cannot_point_it_at_a_file(tmp_path):
    with pytest.raises(Failure, match="no web address"):
        DeviceFlow(tmp_path.as_uri(), CLIENT_ID)


@settings(max_examples=30)
@given(
    st.dictionaries(
        st.sampled_from(["interval", "expires_in", "error", "user_code", "access_token"]),
        st.none() | st.floats() | st.integers() | st.text() | st.just("slow_down"),
    )
)
def test_no_answer_breaks_it_or_makes_it_hammer_github(github, strange):
    challenge = {"device_code": "d", "verification_uri": github.url, "expires_in": 10}
    github.faults = {"/device/code": (200, challenge | strange), "/access_token": (200, strange)}

    def pause(seconds):
        assert 0.1 <= seconds <= 3600
        if len(github.requests) > 2:
            raise Failure("the user gave up")

    github.requests.clear()
    flow = DeviceFlow(github.url, CLIENT_ID, pause)
    with contextlib.suppress(Failure):
        assert flow.wait(flow.start()) == strange["access_token"]
