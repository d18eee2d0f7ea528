"""Where the store and the cache live, and how a file is written there."""

import os
from pathlib import Path

from platformdirs import PlatformDirs


def data_home() -> Path:
    return _override() or _platform().user_data_path


def cache_home() -> Path:
    return (_override() or _platform().user_cache_path) / "cache"


def _override() -> Path | None:
    home = os.environ.get("ADCP_GRADE_HOME")
    return Path(os.path.expanduser(home)).absolute() if home else None  # noqa: PTH111 (never raises)


def _platform() -> PlatformDirs:
    return PlatformDirs("adcp-grade", appauthor=False)


def write_atomically(path: Path, content: bytes, mode: int | None = None) -> None:
    """A reader, in this process or another, sees the old file or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        if mode is not None:  # before the content, so that a private file is never readable
            draft.touch(mode)
            draft.chmod(mode)  # whatever the umask
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
