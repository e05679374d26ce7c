import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from board import host
from board.auth.signing import load_signer
from board.errors import StartupError
from board.settings import Settings, load_settings

GITHUB = {"GITHUB_CLIENT_ID": "id", "GITHUB_CLIENT_SECRET": "hush"}


@pytest.fixture
def load(monkeypatch):
    for name in Settings.model_fields:
        monkeypatch.delenv(name.upper(), raising=False)

    def load(**env):
        with monkeypatch.context() as patch:
            for name, value in env.items():
                patch.setenv(name, value)
            return load_settings()

    return load


@pytest.mark.parametrize("blank", ["", " ", "\r"])
def test_a_blank_value_is_unset(load, blank):
    assert load(**{name.upper(): blank for name in Settings.model_fields}) == load()


def test_values_are_read_as_people_type_them(load):
    settings = load(
        **GITHUB, STANDUP_TEAM="True\r", PORT=" 9000", GITHUB_ALLOWED_USERS="Ada, @grace  linus,\r"
    )
    assert (settings.standup_team, settings.port) == (True, 9000)
    assert settings.allowed_logins == {"ada", "grace", "linus"}


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        ({"GITHUB_CLIENT_SECRET": "hush"}, "set both GITHUB_CLIENT_ID and"),
        ({**GITHUB, "STANDUP_TEAM": "1", "GITHUB_ALLOWED_USERS": ","}, "anyone could join"),
        ({"PORT": "http"}, "PORT: "),
        ({"STANDUP_TEAM": "acme"}, "STANDUP_TEAM: "),
        ({"STANDUP_TTL_SECONDS": "0"}, "STANDUP_TTL_SECONDS: "),
        ({"STANDUP_PUBLIC_URL": "board.example"}, "STANDUP_PUBLIC_URL: must be an http"),
    ],
)
def test_a_bad_setting_is_named(load, env, cause):
    with pytest.raises(StartupError, match=cause) as error:
        load(**env)
    assert "hush" not in str(error.value)


def test_an_enterprise_servers_tokens_do_not_go_to_github_com(load):
    assert load().github_api == "https://api.github.com"
    assert load(GITHUB_URL="https://git.example/").github_api == "https://git.example/api/v3"


def test_links_name_the_address_that_others_use(load, monkeypatch):
    monkeypatch.setattr("socket.gethostname", lambda: "desk")
    cases = {
        "http://127.0.0.1:8080": load(),
        "http://[::1]:8080": load(HOST="::1"),
        "http://desk:8080": load(HOST="0.0.0.0"),
        "https://a.example": load(HOST="::", STANDUP_PUBLIC_URL="https://a.example/"),
        "https://b.example": load(HOST="::", OAUTH_REDIRECT_URL="https://b.example/auth/callback"),
    }
    assert [host.public_url(settings) for settings in cases.values()] == list(cases)
    assert [url for url in cases if host.advice(cases[url])] == ["http://desk:8080"]


def test_racing_verbs_agree_on_one_private_secret(load):
    settings = load()
    with ThreadPoolExecutor(8) as pool:
        assert len({signer.mark for signer in pool.map(load_signer, [settings] * 8)}) == 1
    [secret] = settings.folder.iterdir()
    assert stat.S_IMODE(secret.stat().st_mode) == 0o600


def test_a_secret_survives_an_editor_and_a_damaged_one_is_named(load):
    settings = load()
    mark, path = load_signer(settings).mark, settings.folder / "secret"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert load_signer(settings).mark == mark
    for content, cause in [(b"\n", "is empty"), (b"\xff\xfea\x00", "not UTF-8")]:
        path.write_bytes(content)
        with pytest.raises(StartupError, match=cause):
            load_signer(settings)
