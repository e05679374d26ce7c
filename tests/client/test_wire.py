import contextlib
import ssl

import pytest
from hypothesis import given
from hypothesis import strategies as st

from standup_client.api.board import Board
from standup_client.api.sse import Decoder
from standup_client.base.errors import Unconfirmed
from tests.support.stand_ins import BAD_BOARDS, Loopback, answering, response
from tests.support.tools import program


@pytest.mark.parametrize(
    "answer",
    [
        response(200, b'{"a": 1}'),
        b'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3;x\r\n{"a\r\n5\r\n": 1}\r\n0\r\nT: 1\r\n\r\n',
        b'HTTP/1.0 200 OK\n\n{"a": 1}',
    ],
)
def test_each_framing_is_read_and_a_closed_connection_is_opened_again(answer):
    with Loopback(answering(answer)) as server, Board(server.url) as board:
        assert [board.call("GET", "/") for _ in range(3)] == [{"a": 1}] * 3


@pytest.mark.parametrize("name", sorted(BAD_BOARDS.keys() - {"other json"}))
def test_one_deadline_covers_every_misbehaviour(name):
    with (
        Loopback(BAD_BOARDS[name]) as server,
        Board(server.url, "token") as board,
        pytest.raises(Unconfirmed, match=server.url),
    ):
        board.call("GET", "/", timeout=0.2)


def test_no_answer_causes_anything_but_a_clear_failure():
    pieces = [
        b"HTTP/1.1 200 OK",
        b"\r\n",
        b"Content-Length: ",
        b"Transfer-Encoding: chunked",
        b"2",
        b"-1",
        b"{}",
        b"\xff",
    ]
    current = []
    with Loopback(lambda connection, server: answering(current[-1])(connection, server)) as server:

        @given(st.lists(st.sampled_from(pieces), max_size=12).map(b"".join))
        def check(rest):
            current.append(pieces[0] + rest)
            with Board(server.url) as board, contextlib.suppress(Unconfirmed):
                assert board.call("GET", "/") == {}

        check()


@given(
    st.lists(st.text(st.characters(exclude_characters="\r\n", codec="utf-8"))),
    st.integers(1, 9),
    st.sampled_from(["\n", "\r\n"]),
)
def test_events_are_the_same_however_the_bytes_are_cut(texts, size, end):
    data = "".join(
        f": note{end}event: e{end}data: \u2028{text}{end}{end}" for text in texts
    ).encode()
    decoder = Decoder()
    messages = [
        m for start in range(0, len(data), size) for m in decoder.feed(data[start : start + size])
    ]
    assert messages == [("e", f"\u2028{text}".encode()) for text in texts]


@given(st.lists(st.binary() | st.sampled_from([b"\n", b"\r\n", b"data:", b"event: "])))
def test_any_bytes_give_the_same_events_whole_or_in_pieces(pieces):
    decoder = Decoder()
    in_pieces = [message for piece in pieces for message in decoder.feed(piece)]
    assert in_pieces == Decoder().feed(b"".join(pieces))


def test_https_needs_a_certificate_that_is_trusted(machine, monkeypatch):
    key, certificate = machine.home / "key.pem", machine.home / "certificate.pem"
    subject = ("-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1")
    machine.run(
        program("openssl"),
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        *subject,
        "-keyout",
        key,
        "-out",
        certificate,
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)

    def behave(connection, server):
        with context.wrap_socket(connection, server_side=True) as secured:
            answering(response(200, b'{"a": 1}'))(secured, server)

    with Loopback(behave) as server, Board(server.url.replace("http", "https")) as board:
        with pytest.raises(Unconfirmed, match="certificate"):
            board.call("GET", "/")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert [board.call("GET", "/") for _ in range(3)] == [{"a": 1}] * 3
