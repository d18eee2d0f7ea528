"""Reading option values. No error here quotes a value that could be a secret."""

import os
from pathlib import Path

import msgspec

from adcp_grade.core.errors import UsageError
from adcp_grade.core.jsonvalue import JsonObject, walk

MAX_DEPTH = 100
QUOTING_ADVICE = "Put a value that has a space in quotes."


def names(values: list[str] | None, option: str) -> tuple[str, ...]:
    """A repeatable option whose values may also be joined with commas."""
    found = tuple(
        name for value in values or () for name in map(str.strip, value.split(",")) if name
    )
    if values and not found:  # an unset shell variable must not widen the run to everything
        raise UsageError(f"{option} names nothing.")
    return found


def pairs(values: list[str] | None, option: str, separator: str = "=") -> dict[str, str]:
    found = {}
    for value in values or ():
        key, is_split, rest = value.partition(separator)
        if not is_split or not key.strip():
            raise UsageError(f"Each {option} must look like NAME{separator}VALUE.")
        found[key.strip()] = rest.strip()
    return found


def secret_pairs(values: list[str] | None, option: str) -> dict[str, str]:
    """A bare token that ends in `=` would pass for a name, and names are shown."""
    found = pairs(values, option)
    if not all(each.strip("=") for each in found.values()):
        raise UsageError(f"Each {option} must look like NAME=SECRET, and one has no secret.")
    return found


def urls(values: list[str] | None) -> tuple[str, ...]:
    """A stray word may be half of an unquoted credential, and URLs are shown in reports."""
    for number, value in enumerate(values or (), 1):
        if "://" not in value:
            raise UsageError(
                f"Argument {number} is not a URL such as https://agent.example/mcp. "
                f"{QUOTING_ADVICE} Name a storyboard with --storyboards."
            )
    return tuple(values or ())


def secret_in(path: Path) -> str:
    from adcp_grade.core.document import read_text

    return read_text(path).strip()


def secret(value: str) -> str:
    """A secret as given, or from `$ENV:NAME` or `$FILE:PATH`."""
    if value.startswith("$FILE:"):
        return secret_in(Path(value.removeprefix("$FILE:")))
    if not value.startswith("$ENV:"):
        return value
    name = value.removeprefix("$ENV:")
    if not os.environ.get(name):
        raise UsageError(f"The environment variable {name} is not set.")
    return os.environ[name]


def json_object(value: str, option: str) -> JsonObject:
    """An object written inline, or in a file named as `@PATH`."""
    from adcp_grade.core.document import broken_json, read_text

    source = Path(value[1:] if value.startswith("@") else option)
    text = read_text(source) if value.startswith("@") else value
    try:
        parsed = msgspec.json.decode(text, type=JsonObject)
        too_deep = any(len(trail) > MAX_DEPTH for trail, _ in walk(parsed))
    except msgspec.ValidationError as error:
        raise UsageError(f"{source}: not a JSON object: {error}.") from None
    except msgspec.DecodeError as error:
        raise broken_json(source, text, error) from None
    except RecursionError:
        too_deep = True
    if too_deep:
        raise UsageError(f"{source}: nested more than {MAX_DEPTH} deep.")
    return parsed
