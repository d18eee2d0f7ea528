"""The one source of the ids that a run makes up. Secrets and nonces do not come from here."""

import os
import random
import uuid
from os.path import commonprefix

_FEWEST_VARYING = 6  # characters, which hold 36 bits at the very most
_CLOCK_DIGITS = 6  # the leading digits of a timestamp, which stay the same through a storyboard


class IdSource:
    """With a seed, the same ids every time. Without one, ids that no earlier run has used."""

    def __init__(self, seed: int | str | None = None) -> None:
        self._seed = os.urandom(16).hex() if seed is None else str(seed)
        self._random = random.Random(self._seed)

    def branch(self, label: str) -> "IdSource":
        """A source whose ids depend on the label, and not on what was drawn elsewhere."""
        return IdSource(f"{self._seed}/{label}")

    def uuid(self) -> str:
        return str(uuid.UUID(int=self._random.getrandbits(128), version=4))

    def tag(self) -> str:
        """Short, and valid both in an id and as a label of a domain name."""
        return f"t{self._random.getrandbits(40):010x}"


def are_sequential(ids: list[str]) -> bool:
    """Whether another party's distinct ids differ by no more than a counter or a clock."""
    prefix = commonprefix(ids)  # noqa: RUF071 - these are no paths
    rests = [each.removeprefix(prefix)[::-1] for each in ids]
    suffix = commonprefix(rests)  # noqa: RUF071
    varying = [rest.removeprefix(suffix) for rest in rests]
    is_clock = prefix[-_CLOCK_DIGITS:].isdecimal() and all(map(str.isdecimal, varying))
    return is_clock or max(map(len, varying)) < _FEWEST_VARYING
