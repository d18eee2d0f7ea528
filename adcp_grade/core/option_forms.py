"""How each kind of option is read from words, and written back as words.

No error here quotes a value that could be a secret.
"""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from types import UnionType
from typing import Any, NamedTuple, Union, get_args, get_origin

import msgspec

from adcp_grade.core.errors import UsageError
from adcp_grade.core.jsonvalue import JsonObject, walk
from adcp_grade.core.options import SECOND_AUTH_VARIABLE, Credential, variable_for

MAX_DEPTH = 100
QUOTING_ADVICE = "Put a value that has a space in quotes."


class Word(NamedTuple):
    """One value on a command line."""

    value: str | JsonObject | None  # None: a secret, which is only ever read from `variable`
    label: str = ""  # the `KEY=` in front
    variable: str = ""  # stands in for a secret, or for a URL that holds one


class Form(NamedTuple):
    given: Any  # what the command line or the file gives: bool, int, float, Path, text, or a list
    read: Callable[[Any, str], Any]  # from that and the flag, to the field's value
    write: Callable[[Any], Iterable[Word]]
    file_mark: str | None = None  # text that starts with this, and is no URL, names a file


def plain_form(field_type: Any) -> Form:
    """For a field that holds just what was given."""
    if get_origin(field_type) in (Union, UnionType):  # `T | None`
        field_type = get_args(field_type)[0]
    if get_origin(field_type) is tuple:
        given = list[get_args(field_type)[0]]  # type: ignore[misc,valid-type]
        return Form(given, lambda items, _: tuple(items), _write_each)
    return Form(field_type, _as_given, _write_one)


def _as_given(given: Any, flag: str) -> Any:
    return given


def _write_one(value: object) -> list[Word]:
    return [Word(str(value))]


def _write_each(values: Iterable[object]) -> list[Word]:
    return [Word(str(value)) for value in values]


def _write_nothing(value: object) -> list[Word]:
    return []


def names(values: list[str] | None, flag: str) -> tuple[str, ...]:
    """A repeatable option whose values may also be joined with commas."""
    parts = ",".join(values or ()).split(",")
    found = tuple(part.strip() for part in parts if part.strip())
    if values and not found:  # an unset shell variable must not widen the run to everything
        raise UsageError(f"{flag} names nothing.")
    return found


def _shard(given: str, flag: str) -> tuple[int, int]:
    numbers = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", given)
    if not numbers:
        raise UsageError(f"{flag} must look like 1/3.")
    return int(numbers[1]), int(numbers[2])


def _pairs(values: list[str], flag: str, separator: str = "=") -> dict[str, str]:
    found = {}
    for value in values:
        key, is_split, rest = value.partition(separator)
        if not is_split or not key.strip():
            raise UsageError(f"Each {flag} must look like NAME{separator}VALUE.")
        found[key.strip()] = rest.strip()
    return found


def _urls(values: list[str], flag: str) -> tuple[str, ...]:
    """A stray word may be half of an unquoted credential, and URLs are shown in reports."""
    for number, value in enumerate(values, 1):
        if "://" not in value:
            raise UsageError(
                f"Argument {number} is not a URL such as https://agent.example/mcp. "
                f"{QUOTING_ADVICE} Name a storyboard with --storyboards."
            )
    return tuple(values)


def _write_urls(urls: tuple[str, ...]) -> list[Word]:
    words = [Word(urls[0], variable="ADCP_URL")]
    for number, url in enumerate(urls[1:], 2):
        words.append(Word(url, variable=f"ADCP_URL_{number}"))
    return words


def _write_named_urls(urls: dict[str, str]) -> list[Word]:
    return [Word(url, f"{key}=", variable_for(key, "ADCP_URL")) for key, url in urls.items()]


def _secret_in(path: Path) -> str:
    from adcp_grade.core.document import read_text

    return read_text(path).strip()


def _secret(value: str) -> str:
    """A secret as given, or from `$ENV:NAME` or `$FILE:PATH`."""
    if value.startswith("$FILE:"):
        return _secret_in(Path(value.removeprefix("$FILE:")))
    if not value.startswith("$ENV:"):
        return value
    name = value.removeprefix("$ENV:")
    if not os.environ.get(name):
        raise UsageError(f"The environment variable {name} is not set.")
    return os.environ[name]


def credential_from(given: str) -> Credential:
    """From a token, or from `basic:USER:PASSWORD`."""
    secret = _secret(given)
    if secret.startswith("basic:"):
        return Credential(scheme="basic", secret=secret.removeprefix("basic:"))
    return Credential(secret=secret or None)


def _second_credential(given: str, flag: str) -> Credential:
    credential = credential_from(given)
    if not credential.secret:  # an unset shell variable must not quietly drop the checks
        raise UsageError(f"{flag} has no secret.")
    return msgspec.structs.replace(credential, variable=SECOND_AUTH_VARIABLE)


def _named_credentials(values: list[str], flag: str) -> dict[str, Credential]:
    """A bare token that ends in `=` would pass for a name, and names are shown."""
    secrets = _pairs(values, flag)
    if not all(each.strip("=") for each in secrets.values()):
        raise UsageError(f"Each {flag} must look like NAME=SECRET, and one has no secret.")
    return {name: credential_from(secret) for name, secret in secrets.items()}


def _write_named_credentials(credentials: dict[str, Credential]) -> list[Word]:
    with_secret = [name for name, credential in credentials.items() if credential.secret]
    return [Word(None, f"{name}=", variable_for(name)) for name in with_secret]


def headers_form(variable_prefix: str) -> Form:
    def read(values: list[str], flag: str) -> dict[str, str]:
        # `NAME=VALUE` is how @adcp/sdk spells a header.
        spelled = [re.sub(r"^([\w-]+)=", r"\1:", each) for each in values]
        return {name: _secret(value) for name, value in _pairs(spelled, flag, ":").items()}

    def write(headers: dict[str, str]) -> list[Word]:
        return [Word(None, f"{name}: ", variable_for(name, variable_prefix)) for name in headers]

    return Form(list[str], read, write)


def json_object(value: str, flag: str) -> JsonObject:
    """An object written inline, or in a file named as `@PATH`."""
    from adcp_grade.core.document import broken_json, read_text

    source, text = Path(flag), value
    if value.startswith("@"):
        source = Path(value[1:])
        text = read_text(source)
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


def _is_json(value: str) -> bool:
    return value.lstrip().startswith(("{", "@"))


def _context(entries: list[str], flag: str) -> JsonObject:
    context: JsonObject = {}
    for entry in entries:
        if _is_json(entry):
            context |= json_object(entry, flag)
        else:
            context |= _pairs([entry], flag)
    return context


def _account(given: str, flag: str) -> JsonObject | None:
    if not given:
        return None
    if _is_json(given):
        return json_object(given, flag)
    return {"account_id": given}


NEGATED = Form(bool, lambda given, _: not given, _write_nothing)
NAMES = Form(list[str], names, lambda found: [Word(",".join(found))])
SHARD = Form(str, _shard, lambda shard: [Word(f"{shard[0]}/{shard[1]}")])
URLS = Form(list[str], _urls, _write_urls)
NAMED_URLS = Form(list[str], _pairs, _write_named_urls)
FILE_OR_URL = Form(str, _as_given, _write_one, file_mark="")
CONTEXT = Form(list[str], _context, lambda context: [Word(context)], file_mark="@")
ACCOUNT = Form(str, _account, lambda account: [Word(account)], file_mark="@")
# A shell line may hold secrets that no redactor knows, so it is never written.
SHELL_LINE = Form(str, lambda given, _: given or None, _write_nothing)
# A command reads these from the row's variable without being told to.
SECRET = Form(str, lambda given, _: _secret(given) or None, _write_nothing)
SECRET_FILE = Form(Path, lambda path, _: _secret_in(path) or None, _write_nothing)
SECOND_CREDENTIAL = Form(
    str, _second_credential, lambda _: [Word(None, variable=SECOND_AUTH_VARIABLE)]
)
NAMED_CREDENTIALS = Form(list[str], _named_credentials, _write_named_credentials)
