"""Reading option values. No error here quotes a value that could be a secret."""

import os
from pathlib import Path

import msgspec

from adcp_grade.errors import UsageError
from adcp_grade.jsonvalue import JsonObject, walk

MAX_FILE_BYTES = 16 * 1024 * 1024
MAX_DEPTH = 100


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


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise UsageError(f"{path}: larger than {MAX_FILE_BYTES >> 20} MB.")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None


def secret(value: str) -> str:
    """A secret as given, or from `$ENV:NAME` or `$FILE:PATH`."""
    if value.startswith("$FILE:"):
        return read_text(Path(value.removeprefix("$FILE:"))).strip()
    if not value.startswith("$ENV:"):
        return value
    name = value.removeprefix("$ENV:")
    if not os.environ.get(name):
        raise UsageError(f"The environment variable {name} is not set.")
    return os.environ[name]


def json_object(value: str, option: str) -> JsonObject:
    """An object written inline, or in a file named as `@PATH`."""
    source = value[1:] if value.startswith("@") else option
    text = read_text(Path(source)) if value.startswith("@") else value
    try:
        parsed = msgspec.json.decode(text, type=JsonObject)
        too_deep = any(len(trail) > MAX_DEPTH for trail, _ in walk(parsed))
    except (msgspec.DecodeError, UnicodeError) as error:
        offset = str(error).rpartition("(byte ")[2].rstrip(")")
        line = f":{text.encode()[: int(offset)].count(10) + 1}" if offset.isdigit() else ""
        raise UsageError(f"{source}{line}: not a JSON object: {error}") from None
    except RecursionError:
        too_deep = True
    if too_deep:
        raise UsageError(f"{source}: nested more than {MAX_DEPTH} deep.")
    return parsed
