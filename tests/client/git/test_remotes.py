import pytest
from hypothesis import given
from hypothesis import strategies as st

from standup_client.git.remotes import identity_of


@pytest.mark.parametrize(
    "remote",
    [
        "git@github.com:acme/api.git",
        "github.com:/acme/api",
        "ssh://git@github.com/acme/api.git",
        "ssh://git@ssh.github.com:443/acme/api.git",
        "git@github.com-work:acme/api.git",
        "https://github.com/Acme/API/",
        "https://me:p@ss@GitHub.com:443/acme/api.git?token=x",
        "https://me:pa/ss@github.com/acme/api",
        "gcrypt::https://me:pass@github.com/acme/api",
        "git://github.com/acme/api.git/",
    ],
)
def test_every_spelling_of_a_remote_is_one_identity(remote):
    assert identity_of(remote) == "github.com/acme/api"


@pytest.mark.parametrize(
    ("remote", "identity"),
    [
        ("git@github.com:other/api.git", "github.com/other/api"),
        ("git@host:api.git", "host/api"),
        ("https://github.com.example.org/acme/api", "github.com.example.org/acme/api"),
        ("git@ssh.dev.azure.com:v3/acme/shop/api", "dev.azure.com/acme/shop/api"),
        ("https://acme@dev.azure.com/acme/shop/_git/api", "dev.azure.com/acme/shop/api"),
        ("ssh://git@[::1]:22/api.git", "[::1]/api"),
        ("/srv/git/api.git", None),
        ("../odd:name", None),
        ("file:///srv/git/api.git", None),
    ],
)
def test_other_remotes_keep_their_own(remote, identity):
    assert identity_of(remote) == identity


@given(
    st.text(),
    st.text(st.characters(exclude_characters="/")),
    st.sampled_from(["https://", "ssh://"]),
)
def test_no_remote_breaks_the_parser_or_leaks_its_password(anything, user, scheme):
    identity_of(anything)
    assert identity_of(f"{scheme}{user}:hunter2@example.com/api") == "example.com/api"
