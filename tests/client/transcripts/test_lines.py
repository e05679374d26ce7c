import os
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from standup_client.transcripts import lines
from standup_client.transcripts.lines import LineFile, Replaced

_TEXT = st.text("ab\n\r\u2028", max_size=30).map(str.encode)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.jsonl"


def opened(path):
    return LineFile(str(path.parent), str(path))


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


@given(before=_TEXT, appended=st.lists(_TEXT, max_size=4), block=st.integers(1, 9))
def test_each_whole_line_is_read_once_wherever_blocks_and_writes_end(path, before, appended, block):
    path.write_bytes(before)
    file, found = opened(path), []
    with mock.patch.object(lines, "BLOCK", block):
        for data in appended:
            append(path, data)
            found += file.later()
            found[:0] = file.earlier() if file.unread else []
        while file.unread:
            found[:0] = file.earlier()
        found += file.later()
        while file.is_behind:
            found += file.later()
    *whole, rest = b"".join([before, *appended]).split(b"\n")
    assert found == [line + b"\n" for line in whole]
    assert file.rest() == [rest]


def test_following_reads_only_what_was_appended(path, monkeypatch):
    path.write_bytes(b"old\n" * 200_000)
    file, sizes, pread = opened(path), [], os.pread
    file.earlier()
    monkeypatch.setattr(os, "pread", lambda *a: sizes.append(len(data := pread(*a))) or data)
    assert file.later() == []
    append(path, b"new\n")
    assert file.later() == [b"new\n"]
    assert sizes == [lines.MARK + 4]


def test_an_endless_line_is_not_kept(path, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK", 4)
    monkeypatch.setattr(lines, "MAX_LINE", 10)
    path.write_bytes(b"a\n" + b"x" * 50 + b"\nb\n")
    file, found = opened(path), []
    while file.unread:
        found[:0] = file.earlier()
    assert found == [b"a\n", b"too long\n", b"b\n"]


@pytest.mark.parametrize("content", [b"", b"one\n", b"uno\ndos\n", b"uno\ndos\ntres\n"])
@pytest.mark.parametrize("in_place", [True, False])
def test_a_truncated_or_replaced_file_is_noticed(path, content, in_place):
    path.write_bytes(b"one\ntwo\n")
    os.utime(path, (1, 1))
    file = opened(path)
    file.earlier()
    draft = path if in_place else path.with_suffix(".new")
    draft.write_bytes(content)
    draft.replace(path)
    with pytest.raises(Replaced):
        file.later()


def test_a_pipe_is_refused_and_not_waited_for(path):
    os.mkfifo(path)
    with pytest.raises(OSError, match="not a regular file"):
        opened(path)
