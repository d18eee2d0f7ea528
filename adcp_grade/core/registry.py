"""The one extension mechanism: checks, steps, invariants, defaults and formats by name."""

from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

from adcp_grade.core.errors import UsageError, did_you_mean

T = TypeVar("T")


class Registry(Mapping[str, T]):
    def __init__(self, noun: str) -> None:
        self._noun = noun
        self._entries: dict[str, T] = {}

    def add(self, name: str, entry: T) -> T:
        if name in self._entries:
            raise UsageError(f"The {self._noun} '{name}' is already registered.")
        self._entries[name] = entry
        return entry

    def register(self, *names: str) -> Callable[[T], T]:
        """Decorator form of `add`."""

        def decorate(entry: T) -> T:
            for name in names:
                self.add(name, entry)
            return entry

        return decorate

    def require(self, name: str) -> T:
        if name not in self._entries:
            raise UsageError(f"Unknown {self._noun} '{name}'.{did_you_mean(name, self)}")
        return self._entries[name]

    def clear(self) -> None:
        self._entries.clear()

    def __getitem__(self, name: str) -> T:
        return self._entries[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)
