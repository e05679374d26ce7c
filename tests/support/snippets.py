"""The manual's code blocks, so that tests run what users will paste."""

import re

from tests.support.tools import ROOT


def snippet(page, containing):
    text = (ROOT / "docs" / page).read_text()
    blocks = re.findall(r"^```\w*\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    [block] = [block for block in blocks if containing in block]
    return block
