import time

import httpx
import pytest

from board.auth.signing import Kind, Signer
from tests.support.server import SECRET

ROW = {"session_id": "a", "machine": "desk", "repo": "api"}
BATCH = {"relay": "r", "seq": 1, "machine": "desk", "sessions": [ROW]}


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("/sessions", ROW, 200),
        ("/sessions", {**ROW, "goal": 7}, 400),
        ("/sessions", {"session_id": "new"}, 400),
        ("/sessions", {**ROW, "unknown": "x" * 2**20}, 413),
        ("/events", BATCH, 200),
        ("/events", {**BATCH, "sessions": [{"session_id": "a"}]}, 400),
    ],
    ids=range(6),
)
def test_the_lane_and_the_routes_answer_alike(user, path, body, status):
    cookie = Signer(SECRET).issue(Kind.COOKIE, user.owner, time.time(), label=user.url)
    by_token = {"Authorization": f"Bearer {user.token}"}
    # The fast path leaves a write by cookie to the routes.
    by_cookie = {"Cookie": f"standup_{user.server.port}={cookie}", "Origin": user.url}
    answers = []
    for headers in (by_token, by_cookie):
        response = httpx.post(user.url + path, json=body, headers=headers, trust_env=False)
        assert (response.status_code, response.headers["Content-Type"]) == (
            status,
            "application/json",
        )
        answers.append({k: v for k, v in response.json().items() if not k.endswith("_at")})
    assert answers[0] == answers[1]
