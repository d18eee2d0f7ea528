"""AdCP versions. A suite has a full one (3.1.18); an agent declares releases (3.1, 3.2-beta.5)."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from adcp_grade.core.errors import UsageError

FIRST_MAJOR = 3  # AdCP had no compliance suite before it

_NUMBER = "([0-9]{1,9})"
_LABEL = "[0-9A-Za-z-]{1,20}"
_VERSION = re.compile(rf"{_NUMBER}\.{_NUMBER}(?:\.{_NUMBER})?(?:-({_LABEL}(?:\.{_LABEL}){{0,4}}))?")

SortKey = tuple[int, int, int, bool, tuple[tuple[bool, int, str], ...]]


def is_version(text: str) -> bool:
    """Such a text is also safe as part of a file name or a URL."""
    return _VERSION.fullmatch(text) is not None


def is_stable(version: str) -> bool:
    return "-" not in version


def release_of(version: str) -> str:
    """The version less its patch number. Text that is no version is returned as it is."""
    match = _VERSION.fullmatch(version)
    if not match:
        return version
    return f"{match[1]}.{match[2]}" + (f"-{match[4]}" if match[4] else "")


def minor_release(version: str) -> str:
    """`3.2` for `3.2.0-beta.5`."""
    return release_of(version).partition("-")[0]


def sort_key(version: str) -> SortKey:
    """Semantic-version order. `3.1` counts as `3.1.0`; text that is no version sorts first."""
    match = _VERSION.fullmatch(version)
    if not match:
        return (-1, 0, 0, False, ())
    labels = match[4].split(".") if match[4] else []
    ranks = tuple((False, int(each), "") if each.isdigit() else (True, 0, each) for each in labels)
    return (int(match[1]), int(match[2]), int(match[3] or 0), not labels, ranks)


@lru_cache(maxsize=256)
def is_between(version: str, first: str, last: str = "") -> bool:
    """Whether the version belongs to a release from `first` on, up to `last` if there is one."""
    release = sort_key(minor_release(version))
    return sort_key(first) <= release and (not last or release <= sort_key(last))


def major_of(version: str) -> int:
    """-1 for text that is no version."""
    return sort_key(version)[0]


def newest_first(versions: Iterable[str]) -> list[str]:
    return sorted(set(versions), key=lambda v: (sort_key(v), v), reverse=True)


def newest(declared: Iterable[str], default: str = "3.0") -> str:
    """Of what an agent declares, which may be anything. It could declare nothing before 3.1."""
    return next(iter(newest_first(filter(is_version, declared))), default)


def best_first(versions: Iterable[str]) -> list[str]:
    """Newest first, with every stable version before any pre-release."""
    return sorted(newest_first(versions), key=is_stable, reverse=True)


def matches(version: str, wanted: str) -> bool:
    """Whether `wanted` names this very version, or its release."""
    return wanted in (version, release_of(version))


def best_match(versions: Iterable[str], wanted: Sequence[str]) -> str | None:
    """The best version for the first of `wanted` that has one. With none wanted, the best."""
    ranked = best_first(versions)
    fitting = (v for each in wanted for v in ranked if matches(v, each)) if wanted else iter(ranked)
    return next(fitting, None)


def asked_for(text: str | None) -> list[str]:
    """The version that the operator typed, if any, as the `wanted` of `best_match`."""
    if text is None:
        return []
    if not is_version(text):
        raise UsageError(f"'{text}' is not a suite version. Write it like 3.1 or 3.1.18.")
    return [text]
