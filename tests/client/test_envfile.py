import pytest
from hypothesis import given
from hypothesis import strategies as st

from standup_client.base import config, envfile
from standup_client.base.errors import Unconfigured


@pytest.mark.parametrize(
    "text",
    [
        "STANDUP_URL=http://desk:8080",
        "\ufeff# Mine\r\n\r\nexport STANDUP_URL = 'http://desk:8080/'  # the desk\r\n",
        '  standup_url="http://desk:8080"\n',
        "STANDUP_URL=old\nSTANDUP_URL=http://desk:8080 # new\n",
    ],
)
def test_a_file_as_people_save_it_gives_the_same_setting(machine, text):
    machine.write(".config/standup/env", text)
    assert config.load().url == "http://desk:8080"


def test_the_environment_wins_unless_it_is_empty_and_a_misspelt_level_shares_least(machine):
    machine.log_in("http://file", "file")
    loaded = config.load(
        {"STANDUP_URL": "http://env", "STANDUP_TOKEN": "", "STANDUP_SHARE": "fcts"}
    )
    assert loaded[:3] == ("http://env", "file", "facts")


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"A=1\nB 2", "line 2"), (b"A='1", "line 1"), ("A=1".encode("utf-16"), "UTF-8")],
)
def test_a_file_that_cannot_be_read_names_the_cause(tmp_path, data, cause):
    (tmp_path / "env").write_bytes(data)
    with pytest.raises(Unconfigured, match=cause):
        envfile.read(str(tmp_path / "env"))


def test_saving_a_login_keeps_other_lines(machine):
    path = machine.write(
        ".config/standup/env", "# Mine\nexport STANDUP_TOKEN=old\nSTANDUP_SHARE=facts\n"
    )
    config.save("http://desk", "new")
    assert (
        path.read_text()
        == "# Mine\nSTANDUP_SHARE=facts\nSTANDUP_URL=http://desk\nSTANDUP_TOKEN=new\n"
    )


@given(st.text("A= \t'\"#\r\nexport\0é"))
def test_any_text_parses_or_names_its_line(text):
    try:
        assert all(key.isupper() for key in envfile.parse(text, "env"))
    except Unconfigured as error:
        assert str(error).startswith("env, line ")  # noqa: PT017
