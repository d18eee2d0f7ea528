"""A network with nothing but loopback, for code that we did not write.

The SDKs' servers listen on every interface, and storyboards name real hosts.
"""

import ctypes
import fcntl
import os
import socket
import struct
import sys
from pathlib import Path

from tests.interop.installs import HarnessError

CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
GET_FLAGS, SET_FLAGS, IFF_UP = 0x8913, 0x8914, 1
IFREQ = struct.Struct("16sH22x")


def isolate() -> None:
    """Move this process, and so all that it starts, to a new network. There is no way back."""
    if sys.platform != "linux":
        raise HarnessError("third-party agents run only in a network namespace, which needs Linux")
    unshare = ctypes.CDLL(None, use_errno=True).unshare
    user, group = os.getuid(), os.getgid()
    if unshare(CLONE_NEWNET) != 0:
        if unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0:
            raise HarnessError(
                f"cannot make a network namespace ({os.strerror(ctypes.get_errno())}), and "
                "third-party agents run nowhere else: allow user namespaces, or run as root"
            )
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    _flags(SET_FLAGS, "lo", _flags(GET_FLAGS, "lo") | IFF_UP)


def require_isolation() -> None:
    live = [name for _, name in socket.if_nameindex() if _flags(GET_FLAGS, name) & IFF_UP]
    if live != ["lo"]:
        raise HarnessError(f"refusing to run third-party code with {', '.join(live)} up")


def _flags(request: int, interface: str, flags: int = 0) -> int:
    with socket.socket() as handle:
        return IFREQ.unpack(fcntl.ioctl(handle, request, IFREQ.pack(interface.encode(), flags)))[1]
