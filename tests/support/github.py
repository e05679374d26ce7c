"""GitHub on loopback, as its docs describe OAuth apps, token checks and the list of emails."""

import base64
import contextlib
import json
import secrets
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support.machine import Machine
from tests.support.server import Server

CLIENT_ID, CLIENT_SECRET = "the-boards-app", "the-apps-secret"
DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"


@dataclass
class Grant:
    login: str
    client_id: str = CLIENT_ID
    scope: str = "user:email"


def email(address, primary=True, verified=True):
    return {"email": address, "primary": primary, "verified": verified, "visibility": None}


class FakeGitHub:
    def __init__(self):
        # By login. Anyone else has LOGIN@example.com.
        self.emails = {}
        # Who is at the browser, and the callback URL that the app was registered with.
        self.visitor, self.callback = "ada", None
        self.device_flow, self.interval, self.expires_in = True, 0, 900
        # What the next polls meet before the visitor agrees: an error's name, or a status.
        self.polls = []
        # By the end of a path: an answer to give in place of the right one.
        self.faults = {}
        self.tokens, self.requests = {}, []
        self._codes, self._devices = {}, {}
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.github = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.settings = {
            "github_client_id": CLIENT_ID,
            "github_client_secret": CLIENT_SECRET,
            "github_url": self.url,
            "github_api_url": f"{self.url}/api/v3",
        }
        self.env = {name.upper(): value for name, value in self.settings.items()}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def token(self, login, **grant):
        token = f"gho_{secrets.token_hex(18)}"
        self.tokens[token] = Grant(login, **grant)
        return token

    def consent(self, authorize_url, agreed=True):
        """Where the browser is sent once its user has decided."""
        query = dict(parse_qsl(urlsplit(authorize_url).query))
        target = query.get("redirect_uri", self.callback)
        if self.callback and target != self.callback:
            target, result = self.callback, {"error": "redirect_uri_mismatch"}
        elif agreed:
            result = {"code": secrets.token_hex(10)}
            grant = Grant(self.visitor, query["client_id"], query.get("scope", ""))
            self._codes[result["code"]] = (grant, target)
        else:
            result = {"error": "access_denied"}
        return f"{target}?{urlencode({**result, 'state': query.get('state', '')})}"

    def answer(self, method, target, headers, body):
        """A status, a body and perhaps headers."""
        path, query = urlsplit(target).path, dict(parse_qsl(urlsplit(target).query))
        self.requests.append(path)
        for end, fault in self.faults.items():
            if path.endswith(end):
                return fault
        match method, path.strip("/").split("/"):
            case "GET", ["login", "oauth", "authorize"]:
                links = {"Authorize": self.consent(target), "Cancel": self.consent(target, False)}
                html = "".join(f'<p><a href="{url}">{name}</a>' for name, url in links.items())
                return 200, html, {"Content-Type": "text/html"}
            case "POST", ["login", *rest]:
                step = self._begin_device if rest == ["device", "code"] else self._grant
                status, fields = step(dict(parse_qsl(body.decode())))
                as_json = "application/json" in headers.get("Accept", "")
                return status, fields if as_json else urlencode(fields)
            case "POST", ["api", "v3", "applications", client_id, "token"]:
                return self._check(client_id, headers, json.loads(body))
            case "GET", ["api", "v3", "user", *rest]:
                grant = self.tokens.get(headers.get("Authorization", "").partition(" ")[2])
                if grant is None:
                    return 401, {"message": "Bad credentials"}
                return self._emails(grant, query) if rest else (200, {"login": grant.login})
        return 404, {"message": "Not Found"}

    def _begin_device(self, form):
        if form.get("client_id") != CLIENT_ID:
            return 404, {"error": "Not Found"}
        if not self.device_flow:
            return 400, {"error": "device_flow_disabled"}
        code = secrets.token_hex(20)
        self._devices[code] = form.get("scope", "")
        return 200, {
            "device_code": code,
            "user_code": "WDJB-MJHT",
            "verification_uri": f"{self.url}/login/device",
            "expires_in": self.expires_in,
            "interval": self.interval,
        }

    def _grant(self, form):
        if form.get("client_id") != CLIENT_ID:
            return 200, {"error": "incorrect_client_credentials"}
        if "device_code" in form:
            return self._poll(form)
        if form.get("client_secret") != CLIENT_SECRET:
            return 200, {"error": "incorrect_client_credentials"}
        grant, target = self._codes.pop(form.get("code"), (None, None))
        if grant is None:
            return 200, {"error": "bad_verification_code"}
        if form.get("redirect_uri", target) != target:
            return 200, {"error": "redirect_uri_mismatch"}
        return self._granted(grant.login, grant.scope)

    def _poll(self, form):
        if form.get("grant_type") != DEVICE_GRANT:
            return 200, {"error": "unsupported_grant_type"}
        if form["device_code"] not in self._devices:
            return 200, {"error": "incorrect_device_code"}
        match self.polls.pop(0) if self.polls else None:
            case None:
                return self._granted(self.visitor, self._devices.pop(form["device_code"]))
            case int(status):
                return status, {}
            case "slow_down":
                self.interval += 5
                return 200, {"error": "slow_down", "interval": self.interval}
            case error:
                return 200, {"error": error}

    def _granted(self, login, scope):
        token = self.token(login, scope=scope)
        return 200, {"access_token": token, "token_type": "bearer", "scope": scope}

    def _check(self, client_id, headers, body):
        basic = base64.b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()
        if headers.get("Authorization") != f"Basic {basic}":
            return 401, {"message": "Bad credentials"}
        grant = self.tokens.get(body.get("access_token"))
        if grant is None or grant.client_id != client_id:
            return 404, {"message": "Not Found"}
        return 200, {"token": body["access_token"], "user": {"login": grant.login}}

    def _emails(self, grant, query):
        if grant.scope != "user:email":
            return 404, {"message": "Not Found"}
        emails = self.emails.get(grant.login, [email(f"{grant.login}@example.com")])
        size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        following = f"{self.url}/api/v3/user/emails?per_page={size}&page={page + 1}"
        link = {"Link": f'<{following}>; rel="next"'} if len(emails) > page * size else {}
        return 200, emails[(page - 1) * size : page * size], link


@contextlib.contextmanager
def board_with_github(folder, **env):
    """A running board, with the GitHub that it trusts as its `github`."""
    with FakeGitHub() as github, contextlib.closing(Machine(folder, "host")) as host:
        server = Server(host, **github.env, **env)
        server.github = github
        yield server


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = self.server.github.answer(self.command, self.path, self.headers, body)
        if answer is None:
            return  # It hangs up.
        status, content, headers = (*answer, {})[:3]
        data = (content if isinstance(content, str) else json.dumps(content)).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_GET

    def log_message(self, *_):
        pass
