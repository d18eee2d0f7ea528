"""The one source of the ids that a run makes up. Secrets and nonces do not come from here."""

import os
import random
import uuid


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
