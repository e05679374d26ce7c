"""What real agents wrote, as kept in tests/recordings."""

import json

from standup_client.transcripts.redactor import Redactor
from standup_client.transcripts.transcript import Transcript
from tests.support.tools import ROOT


def recorded(name):
    lines = (ROOT / "tests/recordings" / name).read_text().splitlines()
    return [json.loads(line) for line in lines]


def read_whole(reader, folder, path):
    """Reads a session at the level that shares the most. Gives its transcript and its entries."""
    redactor = Redactor("/home/dev/api", keeps_messages=True)
    transcript = Transcript(reader(str(folder), str(path), redactor))
    while transcript.unread:
        transcript.dig()
    transcript.poll()
    return transcript, transcript.take()
