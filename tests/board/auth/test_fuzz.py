import json
from urllib.parse import urlencode

from hypothesis import given, settings
from hypothesis import strategies as st

from board.auth.origins import origin_of
from board.auth.signing import Kind, Signer
from tests.support.visitor import Visitor

TEXT = st.text(st.characters(exclude_categories=[]), max_size=30)
PREFIXED = st.builds("standup_{0.value}_{1}".format, st.sampled_from(Kind), TEXT)
VALUES = st.recursive(st.none() | st.integers() | TEXT | PREFIXED, st.lists, max_leaves=3)
BODIES = st.dictionaries(st.sampled_from(["code", "github_token", "machine"]), VALUES) | VALUES
HEADERS = st.dictionaries(
    st.sampled_from(
        ["Origin", "Referer", "Cookie", "Authorization"]
        + [f"X-Forwarded-{name}" for name in ("Host", "Proto", "For")]
    ),
    st.builds(
        str.__add__,
        st.sampled_from(["", "https://", "Bearer standup_token_", "standup_8080=standup_cookie_"]),
        st.text(st.characters(min_codepoint=32, max_codepoint=255), max_size=20),
    ),
)


@settings(max_examples=25)
@given(body=BODIES, headers=HEADERS, code=st.text(max_size=20))
async def test_no_request_breaks_a_sign_in_route_or_gets_in(linked, clock, body, headers, code):
    clock.advance(60)
    visitor = Visitor(linked, **{"Content-Type": "application/json"})
    for route in ("link", "code", "exchange", "invites"):
        answer = await visitor.post(f"/auth/{route}", json.dumps(body).encode(), **headers)
        assert answer.status_code in (400, 401)
    assert (await visitor.get("/auth/logout", **headers)).status_code in (303, 403)
    left = await visitor.get("/auth/login", **headers)
    assert left.status_code in (302, 400)
    query = urlencode({"code": code, "state": (left.location or "").rpartition("=")[2]})
    assert (await visitor.get(f"/auth/callback?{query}")).status_code in (400, 401)
    assert await visitor.owner() is None


@given(PREFIXED)
def test_no_text_reads_as_a_credential(text):
    assert Signer("secret").read(text) is None


@given(st.builds(str.__add__, st.sampled_from(["", "http://", "HTTPS://a"]), TEXT))
def test_an_origin_is_safe_to_put_in_a_header(url):
    origin = origin_of(url)
    assert origin is None or (origin.isascii() and origin.isprintable() and origin.count("/") == 2)
