"""The patterns of storyboards and schemas. They are ECMAScript, which `re` reads differently."""

from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from regress import Regex


def pattern_finds(pattern: str, text: str) -> bool:
    return _compiled(pattern).find(text) is not None


@lru_cache(maxsize=512)
def _compiled(pattern: str) -> "Regex":
    import regress

    return regress.Regex(pattern)
