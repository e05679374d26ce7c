import random
import string
import time

import pytest

from standup_client.base.redact import mask, safe_line, summary

BODY = "Zq7" * 14


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"use {prefix}{BODY} here"
            for prefix in (
                "sk-ant-",
                "sk-",
                "ghp_",
                "github_pat_",
                "xoxb-",
                "AIza",
                "npm_",
                "sk_live_",
                "standup_token_",
            )
        ),
        "AKIA" + "ZQ7" * 5 + "A",
        f"eyJ{BODY}.{BODY}.{BODY}",
        "PGPASSWORD=Zq7 psql",
        "export AWS_SECRET_ACCESS_KEY='a Zq7'",
        'STRIPE_KEY = "Zq7"',
        '{"api_key": "Zq7"}',
        "password: Zq7",
        "mysql --password Zq7",
        "mysql -uroot -pZq7 shop",
        "curl -u admin:Zq7 https://example.com",
        "sshpass -p Zq7 ssh desk",
        "DB_PASS: Zq7",
        f"eyJ{BODY * 60}.{BODY}.{BODY}",
        "postgres://me:Zq7@db/app",
        "redis://:p@Zq7@db",
        f"https://{BODY}@github.com/acme/api",
        "https://example.com/?sig=Zq7",
        f"Authorization: Bearer {BODY}",
        f"https://hooks.slack.com/services/T0/B0/{BODY}",
        f"-----BEGIN RSA PRIVATE KEY-----\n{BODY}\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_a_secret_is_masked(text):
    assert "zq7" not in mask(text).lower()


@pytest.mark.parametrize(
    "text",
    [
        "DB_PASSWORD: plainword",
        "Set DB_PASSWORD: plainword and restart",
        "PGPASSWORD: plainword is wrong",
        "spring.datasource.password: plainword now",
        "clientSecret: plainword here",
        "db:\n  password: plainword\n  user: app",
        "user: app, password: plainword, port: 5432",
        "My password is plainword1, try it",
    ],
)
def test_a_password_that_is_a_plain_word_is_masked(text):
    assert "plainword" not in mask(text)


@pytest.mark.parametrize(
    "alphabet",
    [
        string.ascii_letters + string.digits,
        string.ascii_letters + string.digits + "+/",
        string.ascii_letters + string.digits + "-_",
        string.ascii_lowercase + string.digits,
        "0123456789abcdef",
    ],
)
@pytest.mark.parametrize("length", [32, 48, 64])
def test_a_long_random_key_of_no_known_shape_is_masked(alphabet, length):
    chance = random.Random(1)
    keys = ["".join(chance.choices(alphabet, k=length)) for _ in range(200)]
    missed = [key for key in keys if summary(f"Use {key} here") != "Use [secret] here"]
    assert len(missed) <= 2


def test_what_could_be_a_commit_is_masked_where_it_is_called_a_key():
    assert mask("The key is 3f9a1c52b71e04d8c40d77e1e6b2f93019c5aa60") == "The key is [secret]"


@pytest.mark.parametrize(
    "text",
    [
        "Mend AbstractSingletonProxyFactoryBean in src/main/java/com/acme/v2/OAuth2Client.java",
        "Resume c743b265-35e0-40ab-ae09-14ab6b886b2a after 20240105123000_add_users_table",
        "Read https://github.com/acme/api/commit/3f9a1c52b71e04d8c40d77e1e6b2f93019c5aa60",
        "Reset the password: the mail never arrives",
        "Fix the token refresh, and the password reset page",
        "The token: it expires too soon",
        "Try mysql --port 3306, then curl -u admin https://example.com",
        "Run with DEBUG=1 and --limit=5",
        "See https://example.com/docs?page=2 or git@github.com:acme/api.git",
        "Rename task-notification-handler-registry at 3f9a1c52b71e04d8c40d77e1e6b2f93019c5aa60",
    ],
)
def test_ordinary_words_are_left_alone(text):
    assert mask(text) == text


def test_a_summary_is_one_short_line_and_clipping_spares_no_half_of_a_key():
    assert summary("\n  First line\nsecond") == "First line"
    assert summary("x" * 66 + f" ghp_{BODY}") == "x" * 66 + " [secret]"
    assert len(summary("word " * 4_000_000)) == 80


def test_a_line_for_the_board_has_no_control_or_surrogate():
    assert safe_line("a\n\x1b[0m\ud800\u202eb") == "a [0mb"


@pytest.mark.parametrize(
    "piece", ["-eyJ", "token:", "--a", "://a:", "mysql ", "curl -u", "a_token", "password:", "a1"]
)
def test_text_that_nearly_matches_everywhere_is_masked_quickly(piece):
    began = time.process_time()
    mask(piece * (100_000 // len(piece)))
    assert time.process_time() - began < 1
