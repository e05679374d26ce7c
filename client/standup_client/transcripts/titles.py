"""What a session is called: by the task that it is on now, unless a person has named it."""

from __future__ import annotations

import re
from typing import NamedTuple

# A prompt of nothing but these steers the task, and is not a new one.
_STEERING = frozenset(
    """
    a again agreed ahead all alright and approve approved at awesome be both carry commit continue
    cool correct did do does don't done exactly fine fix for from go going good great hello here hi
    i is it it's just keep left let's lgtm looks me much n next nice no nope not now of off ok okay
    on one option out perfect please pls proceed push rest resume retry right run seems so sounds
    start still stop sure thank thanks that that's the them then these this those thx to too try up
    wait we where with work worked working works y yeah yep yes you
    """.split()  # noqa: SIM905
)
_COMMAND = re.compile(r"/[\w:.-]+(?:\s|$)")
# Scripts such as Chinese and Japanese put no space between words.
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")


class Titles(NamedTuple):
    """Each is one masked line."""

    # By a person, and by the agent. Agents make theirs from the first task, and keep it.
    given: str = ""
    generated: str = ""
    last_prompt: str = ""
    # The latest prompt that set a task, and whether an earlier one had set another.
    task: str = ""
    has_moved_on: bool = False

    @property
    def best(self) -> str:
        generated = "" if self.has_moved_on else self.generated
        return self.given or generated or self.task

    def after_prompt(self, headline: str) -> Titles:
        titles = self._replace(last_prompt=headline)
        # A short remark is a better name than none, but does not replace a task.
        words_needed = 3 if _substance(self.task) >= 3 else 1
        if _substance(headline) < words_needed or headline == self.task:
            return titles
        return titles._replace(task=headline, has_moved_on=words_needed == 3)


def _substance(prompt: str) -> int:
    """Roughly how many words a prompt has. 0 if it only steers, or runs a command such as /exit."""
    command = _COMMAND.match(prompt)
    said = prompt[command.end() :] if command else prompt
    words = re.findall(r"[^\W\d][\w']*", said.lower())
    if _STEERING.issuperset(words):
        return 0
    count = max(len(said.split()), len(_UNSPACED.findall(said)) // 2)
    return 0 if command and count < 3 else count
