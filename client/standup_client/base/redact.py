"""Masks secrets in text, before it is clipped, kept or sent."""

from __future__ import annotations

import re

from standup_client.base.text import MAX_TEXT, plain

MASK = "[secret]"

_SECRET_NAME = r"(?:passw(?:or)?d|passphrase|secret|token|credentials?|api[_-]?key|access[_-]?key)"
_VALUE = r"""(?:"[^"\n]*"?|'[^'\n]*'?|[^\s"']+)"""

# Each pattern is compiled only if its cheap hint is in the text, which keeps verbs quick to start.
_RULES = [
    (
        "private key",
        r"(?s)-----BEGIN[A-Z ]{0,30}PRIVATE KEY.*?(?:PRIVATE KEY[A-Z ]{0,9}-----|\Z)()",
    ),
    ("://", r"(?<=://)([^\s/:@]{0,200}:)[^\s/]{1,500}(?=@)"),
    ("://", r"(?<=://)()[\w.~%+-]{20,500}(?=@)"),
    ("hooks.slack.com", r"(hooks\.slack\.com/\w+/)[\w/]+"),
    ("discord", r"(/api/webhooks/)[\w/-]+"),
    ("=", rf"(?i)((?:{_SECRET_NAME}|[_-](?:key|pass|pwd|auth|pat|sig))\w{{0,30}} ?= ?){_VALUE}"),
    ("=", rf"(?i)(\b(?:key|pass|pwd|auth|sig)=){_VALUE}"),
    (":", rf"""(?i)({_SECRET_NAME}["']?: *)(?=["']|\S{{0,200}}[\d_/+=]){_VALUE}"""),
    (":", rf"""(_(?:KEY|PASS|PWD|AUTH|PAT)["']?: *){_VALUE}"""),
    # A setting's name, as prose would not write it: `DB_PASSWORD`, `dbPassword`, `PASSWORD`.
    (":", rf"""(?i)(\w[_.-]{_SECRET_NAME}(?:[_-]\w{{1,30}})?["']? ?: *){_VALUE}"""),
    (":", rf"""([a-z](?:Passw(?:or)?d|Secret|Token|ApiKey)["']? ?: *){_VALUE}"""),
    (":", rf"((?:PASSW(?:OR)?D|PASSPHRASE|SECRET|TOKEN|API_?KEY) ?: *){_VALUE}"),
    # A password may be any word. Prose goes on after the colon, and a setting does not.
    (
        ":",
        r"(?im)((?:passw(?:or)?d|passphrase|secret|api[_ -]?key) ?: *)[^\s,;]+(?= *(?:[,;)}]|$))",
    ),
    (" is ", r"(?i)(\b(?:passw(?:or)?d|passphrase) is +)(?=\S{0,200}[\d!@#$%^&*])\S+"),
    ("curl", r"""(\s(?:-u|--user)[ =]?["']?[^\s:]{0,200}:)[^\s"']+"""),
    ("mysql", rf"(\bmysql\w{{0,9}} [^\n]{{0,200}}?(?<= )-p){_VALUE}"),
    ("sshpass", rf"(\bsshpass +-p *){_VALUE}"),
    ("--", rf"(?i)(--[\w-]{{0,30}}{_SECRET_NAME} +)(?!-){_VALUE}"),
    ("bearer ", r"(?i)(\bbearer +)[\w.~+/=-]{12,}"),
    ("basic ", r"(?i)(authorization: *basic +)\S+"),
]
_SHAPES = r"""(?x)(?<![A-Za-z0-9])(?:
      [sr]k[-_](?:ant|proj|live|test|svcacct|or)[-_][\w-]{8,} | sk-[\w-]{20,}
    | gh[pousr]_\w{16,} | github_pat_\w{16,} | glpat-[\w-]{16,}
    | xox[abeprs]-[\w-]{10,} | xapp-[\w-]{10,} | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{30,}
    | ya29\.[\w.-]{20,} | (?:npm|hf|whsec|dop_v1|shpat)_[A-Za-z0-9]{24,} | pypi-[\w-]{30,}
    | SG\.[\w-]{16,}\.[\w-]{16,} | \d{8,10}:AA[\w-]{30,}
    | (?<![_-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*
    | standup_(?:token|cookie|link|code)_[\w.-]{20,}
)"""
_LONG_WORD = r"[A-Za-z0-9+/_-]{20,}={0,2}"
_COMMIT_OR_UUID = r"\b(?:[0-9a-f]{40}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\b"
# Where a word turns from letters to digits, from digits to letters, or from small to capital.
_TURN = r"[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z])|[A-Z]{2}(?=[a-z])"


def mask(text: str) -> str:
    lowered = text.lower()
    for hint, pattern in _RULES:
        if hint in lowered:
            text = re.sub(pattern, rf"\1{MASK}", text)
    return mask_random_words(mask_keys(text))


def mask_keys(text: str) -> str:
    """Masks only what has the shape of a well-known key."""
    return re.sub(_SHAPES, MASK, text) if _has_word_of(15, text) else text


def mask_random_words(text: str) -> str:
    """Masks long words that no person would make up, since a key need not have a known shape."""
    if not _has_word_of(20, text):
        return text

    def masked(word: re.Match[str]) -> str:
        # People name commits and sessions all day, so only the words before mark one as a key.
        before = text[max(word.start() - 30, 0) : word.start()]
        is_called_a_key = re.search(rf"(?i)(?:{_SECRET_NAME}|key)\W+(?:is\W+)?$", before)
        judged = word[0] if is_called_a_key else re.sub(_COMMIT_OR_UUID, "", word[0])
        return MASK if _looks_random(judged) else word[0]

    return re.sub(_LONG_WORD, masked, text)


def _looks_random(word: str) -> bool:
    turns = len(re.findall(_TURN, word))
    if turns >= 7 and turns >= len(word) / 4:
        return True
    for part in re.findall(r"[A-Za-z0-9]{24,}", word):
        vowels = sum(map(part.lower().count, "aeiou"))
        # A run of one character, such as a ruled line, has no vowels either.
        if vowels < len(part) / 4 and len(set(part)) >= 10:
            return True
    return False


def _has_word_of(length: int, text: str) -> bool:
    return any(len(word) >= length for word in text.split())


def safe_line(text: str, limit: int = MAX_TEXT) -> str:
    """Masked with room to spare and only then clipped, so that a cut never spares half a key."""
    return plain(mask(plain(text, limit + 1000)), limit)


def summary(text: str) -> str:
    """The first line, in 80 characters."""
    return safe_line(text.lstrip()[:2000].partition("\n")[0], 80).strip()
