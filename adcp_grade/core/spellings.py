"""The ways in which a secret comes back: as it is, escaped for a URL or JSON, or inside base64."""

import base64
import json
import re
from functools import lru_cache

WORD_SIZED = 8  # a shorter secret counts only where it stands alone, and never as base64
_ANCHOR_CHARS = 16
_ALPHANUMERIC = re.compile(r"[A-Za-z0-9]+")
_BACKSLASHES = r"\\{1,8}"  # JSON inside JSON doubles them
_URL_SAFE = {"+": "-", "/": "_"}


@lru_cache(maxsize=1024)
def anchors(secret: str) -> tuple[str, ...]:
    """Text without one of these does not hold the secret, unless its letters are escaped too.

    Looking for them costs far less than compiling `pattern`.
    """
    runs = (_ALPHANUMERIC.findall(form) for form in (secret, *_base64_cores(secret)))
    return tuple({max(each, key=len, default="")[:_ANCHOR_CHARS] for each in runs})


@lru_cache(maxsize=1024)
def pattern(secret: str) -> re.Pattern[str]:
    plain = "".join(map(_any_escape, secret))
    if len(secret) < WORD_SIZED:
        return re.compile(rf"(?<![\w/-]){plain}(?![\w-])")
    encoded = [
        "".join(_any_escape(each, _URL_SAFE.get(each, "")) for each in core)
        for core in _base64_cores(secret)
    ]
    return re.compile("|".join([plain, *encoded]))


def _base64_cores(secret: str) -> list[str]:
    """For each of the three alignments, the characters that the secret alone decides."""
    if len(secret) < WORD_SIZED:
        return []
    raw, cores = _utf8(secret), []
    for offset in range(3):
        text = base64.b64encode(bytes(offset) + raw).decode()
        first, end = (8 * offset + 5) // 6, 8 * (offset + len(raw)) // 6
        cores.append(text[first:end])
    return cores


def _any_escape(character: str, alternative: str = "") -> str:
    """A pattern for one character, or its alternative, under any escaping."""
    forms = []
    for each in character + alternative:
        percent = "".join(f"%(?:25)?{byte:02x}" for byte in _utf8(each))
        forms += [f"(?i:{percent})", re.escape(each)]
        if not _ALPHANUMERIC.match(each):
            units = each.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
            forms.append("(?i:" + "".join(f"{_BACKSLASHES}u{unit}" for unit in units) + ")")
            forms.append(_BACKSLASHES + re.escape(json.dumps(each)[-2]))  # such as \/ and \n
        if each == " ":
            forms.append(r"\+")
    return f"(?:{'|'.join(forms)})"


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")
