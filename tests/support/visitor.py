"""Someone with no credential, who keeps cookies as a browser does."""

from urllib.parse import urlsplit

from board.auth.signing import Kind
from tests.support.app import ORIGIN


class Visitor:
    def __init__(self, app, address="127.0.0.1", **headers):
        self.client, self.address = app.test_client(use_cookies=False), address
        self.headers = {name.replace("_", "-"): value for name, value in headers.items()}
        self.cookies = {}

    async def open(self, method, path, body=None, **headers):
        """The response, with its `answer` parsed. A header of None is left out."""
        cookies = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        given = {name.replace("_", "-"): value for name, value in headers.items()}
        merged = {"Cookie": cookies, **self.headers, **given}
        if method != "GET":
            merged = {"Origin": ORIGIN, **merged}
        response = await self.client.open(
            path,
            method=method,
            headers={name: value for name, value in merged.items() if value},
            scope_base={"client": (self.address, 50000)},
            **({"data": body} if isinstance(body, bytes | None) else {"json": body}),
        )
        for header in response.headers.getlist("Set-Cookie"):
            name, _, value = header.partition(";")[0].partition("=")
            self.cookies[name] = value
        response.answer = await response.get_json(silent=True)
        return response

    async def get(self, url, **headers):
        parts = urlsplit(url)
        return await self.open("GET", f"{parts.path}?{parts.query}", **headers)

    async def post(self, path, body=None, **headers):
        return await self.open("POST", path, body, **headers)

    async def owner(self):
        return (await self.get("/auth/me")).answer.get("owner")


async def signed_in(app, owner="ada", code=None, **headers):
    visitor = Visitor(app, **headers)
    code = code or app.board.access.issue(Kind.BROWSER_CODE, owner)
    visitor.welcome = await visitor.post("/auth/link", {"code": code})
    assert visitor.welcome.answer == {"owner": owner}
    return visitor


def bearing(app, token):
    return Visitor(app, Authorization=f"Bearer {token}")


def refusal(response):
    return response.status_code, response.answer["error"]
