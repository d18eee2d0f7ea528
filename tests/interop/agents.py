"""The agents, and how each is started. All keep state in memory: start one for each run."""

import contextlib
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from adcp_grade.demo.door import TOKEN as DEMO_TOKEN
from tests.interop.installs import COMPARED_SUITE, NPM_SDK, OURS, SDK_PYTHON, SUITES, call
from tests.interop.isolation import require_isolation
from tests.interop.processes import HERE, Command, Environment, scratch, server

SERVERS = HERE / "servers"
NODE = ("node", "--require", SERVERS / "observe.cjs")
TOKEN = "sk_harness_do_not_use_in_prod"  # the one that the SDK's examples know
PORT = "$PORT"  # in a command, stands for the agent's port
ENDPOINTS = {"mcp": "/mcp", "a2a": "", "raw": ""}
REQUEST_LINE = re.compile(r'"[A-Z]+ \S+ HTTP/1\.1"')

_ports = itertools.count(4100)  # all free, since the network is ours


@dataclass(frozen=True)
class Agent:
    command: Command
    protocol: str = "mcp"
    upstream: str | None = None  # the SDK's mock of the platform behind it
    env: Environment = field(default_factory=dict)
    https_site: bool = False  # publishes documents under a certificate of its own
    token: str = TOKEN


@dataclass(frozen=True)
class Running:
    url: str
    protocol: str
    token: str
    log: Path
    ca_file: Path | None = None

    def requests_served(self) -> int:
        return len(REQUEST_LINE.findall(self.log.read_text(errors="replace")))


def _example(name: str, upstream: str | None = None) -> Agent:
    script = NPM_SDK / "examples" / f"hello_{name}.ts"
    return Agent((*NODE, SERVERS / "example.cjs", script), upstream=upstream)


AGENTS = {
    "signals": _example("signals_adapter_marketplace", "signal-marketplace"),
    "seller-guaranteed": _example("seller_adapter_guaranteed", "sales-guaranteed"),
    "seller-non-guaranteed": _example("seller_adapter_non_guaranteed", "sales-non-guaranteed"),
    "social": _example("seller_adapter_social", "sales-social"),
    "multi-tenant": _example("seller_adapter_multi_tenant"),
    "creative-template": _example("creative_adapter_template", "creative-template"),
    "creative-ad-server": _example("creative_adapter_ad_server", "creative-ad-server"),
    "sponsored-intelligence": _example("si_adapter_brand", "sponsored-intelligence"),
    # ADCP_SANDBOX opens the test controller in both SDKs.
    "python-seller": Agent((SDK_PYTHON, SERVERS / "seller.py"), env={"ADCP_SANDBOX": 1}),
    "signing-mcp": Agent((*NODE, SERVERS / "verifier.cjs")),
    "webhooks": Agent((*NODE, SERVERS / "sender.cjs"), https_site=True),
    "demo": Agent((OURS, "demo", "--serve", "--port", PORT), token=DEMO_TOKEN),
}
AGENTS["seller-sandbox"] = replace(AGENTS["seller-non-guaranteed"], env={"ADCP_SANDBOX": 1})
AGENTS["signing-raw"] = replace(AGENTS["signing-mcp"], protocol="raw")
for _name in ("signals", "seller-non-guaranteed", "python-seller"):
    AGENTS[f"{_name}-a2a"] = replace(AGENTS[_name], protocol="a2a")


def running(name: str, **settings: str) -> contextlib.AbstractContextManager[Running]:
    return serving(AGENTS[name], **settings)


@contextlib.contextmanager
def serving(agent: Agent, **settings: str) -> Iterator[Running]:
    require_isolation()
    port = next(_ports)
    env = {
        "PORT": port,
        "PROTOCOL": agent.protocol,
        "ADCP_AUTH_TOKEN": agent.token,
        "COMPLIANCE_DIR": SUITES / COMPARED_SUITE / "compliance",
        "NODE_ENV": "development",
        "PYTHONUNBUFFERED": 1,
        **agent.env,
        **settings,
    }
    if agent.https_site:
        env |= {"SITE_PORT": next(_ports), **_certificate()}
    command = [str(port) if word == PORT else word for word in agent.command]
    with contextlib.ExitStack() as stack:
        if agent.upstream:
            env["UPSTREAM_URL"] = stack.enter_context(_mock_platform(agent.upstream))
        log = stack.enter_context(server(command, port, env))
        url = f"http://127.0.0.1:{port}{ENDPOINTS[agent.protocol]}"
        yield Running(url, agent.protocol, agent.token, log, env.get("SITE_CERT"))


@contextlib.contextmanager
def _mock_platform(kind: str) -> Iterator[str]:
    port = next(_ports)
    with server((*NODE, NPM_SDK / "bin/adcp.js", "mock-server", kind, "--port", str(port)), port):
        yield f"http://127.0.0.1:{port}"


def _certificate() -> dict[str, Path]:
    cert, key = scratch("cert.pem"), scratch("key.pem")
    key_type = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes")
    names = ("-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1")
    call("openssl", "req", "-x509", *key_type, *names, "-keyout", key, "-out", cert)
    return {"SITE_CERT": cert, "SITE_KEY": key}
