import socket

import pytest

from tests.wire.certificates import Authority


@pytest.fixture(autouse=True)
def names_stay_on_this_machine(monkeypatch):
    """Names under `.test` lead to loopback, which lets an agent look remote. No other resolves."""
    resolve = socket.getaddrinfo

    def getaddrinfo(host, *arguments, **options):
        name = host.decode() if isinstance(host, bytes) else host
        if name in ("127.0.0.1", "localhost") or name.endswith(".test"):
            return resolve("127.0.0.1", *arguments, **options)
        raise socket.gaierror(socket.EAI_NONAME, "unknown name")

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))
