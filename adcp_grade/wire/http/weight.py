"""How much memory a JSON text will take once it is parsed, found without parsing it.

Size alone says little: 16 MiB of `[],` makes 340 MB of lists, and one emoji makes Python keep
every character of its string in four bytes. The figures are CPython's, rounded up.
"""

import re
import sys
from collections.abc import Iterator

from msgspec import Struct

from adcp_grade.core.jsonvalue import Json

_SLICE_BYTES = 2**18
_BYTES_FOR = {b"{": 192, b"[": 96, b":": 36, b",": 9}
_STRING_BYTES, _NUMBER_BYTES = 64, 32
_SHARED_KEYS = 256  # the parser keeps one copy of a key, if it is short and there are few
_SHARED_KEY_BYTES = 32
_NUMBER = re.compile(rb"[0-9][0-9.eE+-]*")
_NUMBERS_AS_ZEROS = bytes.maketrans(b"123456789.eE+-", b"0" * 14)
_SHORT_NUMBER = 100  # characters
_WIDEST = 6  # bytes for a character of a long string, while it is decoded
_BEYOND_16_BITS = re.compile(rb"[\xf0-\xff]|\\u[dD][89abAB]")


class Weight(Struct):
    punctuation: int = 0  # how many of `{[,:` stand outside strings
    memory: int = 0  # bytes
    longest_number: int = 0  # characters


def weigh(raw: bytes) -> Weight:
    weight = Weight()
    is_in_string = False
    open_length, open_width = 0, 1  # of the string that the last slice ended in
    for piece in _slices(raw):
        parts = piece.split(b'"')
        if is_in_string:
            rest = parts.pop(0)
            open_length, open_width = open_length + len(rest), max(open_width, _width(rest))
            if not parts:
                continue
            # A long string is held once more while its escapes are undone.
            weight.memory += _STRING_BYTES + open_length * (open_width + 1)
        is_in_string = len(parts) % 2 == 0
        if is_in_string:
            begun = parts.pop()
            open_length, open_width = len(begun), _width(begun)
        _add_structure(weight, b" ".join(parts[::2]))
        weight.memory += _strings_memory(parts[1::2], parts[2::2])
    return weight


def weigh_roughly(raw: bytes) -> Weight:
    """Never below `weigh`, and ten times as quick: it takes what strings hold for structure too."""
    counts = {mark: raw.count(mark) for mark in _BYTES_FOR}
    punctuation = sum(counts.values())
    memory = sum(count * _BYTES_FOR[mark] for mark, count in counts.items())
    memory += (punctuation + 1) * (_STRING_BYTES + _NUMBER_BYTES) + len(raw) * _WIDEST
    has_long_number = b"0" * _SHORT_NUMBER in raw.translate(_NUMBERS_AS_ZEROS)
    return Weight(punctuation, memory, len(raw) if has_long_number else _SHORT_NUMBER)


def held_by(value: Json) -> int:
    """The bytes that a value takes now."""
    total, unseen = 0, [value]
    while unseen:
        node = unseen.pop()
        total += sys.getsizeof(node)
        if isinstance(node, dict):
            unseen += node.keys()
            unseen += node.values()
        elif isinstance(node, list):
            unseen += node
    return total


def _slices(raw: bytes) -> Iterator[bytes]:
    """The text in pieces, with no quote left but those that open and close strings."""
    carried = b""
    for start in range(0, len(raw), _SLICE_BYTES):
        piece = (carried + raw[start : start + _SLICE_BYTES]).replace(b"\\\\", b"_")
        carried = b"\\" if piece.endswith(b"\\") else b""  # an escape that the slice cut in two
        yield piece.replace(b'\\"', b"_")


def _add_structure(weight: Weight, outside_strings: bytes) -> None:
    for mark, cost in _BYTES_FOR.items():
        count = outside_strings.count(mark)
        weight.punctuation += count
        weight.memory += count * cost
    numbers = _NUMBER.findall(outside_strings)
    weight.memory += len(numbers) * _NUMBER_BYTES
    weight.longest_number = max([weight.longest_number, *map(len, numbers)])


def _strings_memory(strings: list[bytes], followers: list[bytes]) -> int:
    keys, own = [], []
    for text, follower in zip(strings, followers, strict=True):
        if follower.startswith(b":") and len(text) <= _SHARED_KEY_BYTES and text.isascii():
            keys.append(text)
        else:
            own.append(text)
    if len(set(keys)) > _SHARED_KEYS:
        own += keys
    return sum(_STRING_BYTES + len(text) * _width(text) for text in own)


def _width(text: bytes) -> int:
    """Bytes for each character. All but ASCII is first decoded into a narrower string."""
    if text.isascii() and b"\\u" not in text:
        return 1
    return 5 if _BEYOND_16_BITS.search(text) else 3
