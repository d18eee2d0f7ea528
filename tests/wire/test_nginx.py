"""A run through a real gateway that wants a private CA, a client certificate and Basic auth."""

import json
import shutil
import socket
import subprocess
import time

import pytest

from tests.support import cli, step, storyboard, write_suite
from tests.wire.servers import McpAgent
from tests.wire.shell import paste

PASSWORD = "gateway-password-0123"
CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events {{}}
http {{
  access_log off;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
  uwsgi_temp_path temp; scgi_temp_path temp;
  gzip on; gzip_types application/json; gzip_min_length 1;
  server {{
    listen 127.0.0.1:{port} ssl;
    ssl_certificate {authority.server_cert};
    ssl_certificate_key {authority.server_key};
    ssl_client_certificate {authority.ca_file};
    ssl_verify_client on;
    auth_basic agent;
    auth_basic_user_file users;
    location / {{ proxy_pass {upstream}; }}
  }}
}}
"""


@pytest.fixture(scope="module")
def gateway(authority, tmp_path_factory):
    if not shutil.which("nginx"):
        pytest.skip("needs nginx on PATH (Debian's package puts it in /usr/sbin)")
    folder = tmp_path_factory.mktemp("nginx")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with McpAgent(sessions=True) as agent:
        (folder / "users").write_text(f"buyer:{{PLAIN}}{PASSWORD}\n")
        (folder / "nginx.conf").write_text(
            CONFIGURATION.format(port=port, authority=authority, upstream=agent.origin)
        )
        command = ["nginx", "-p", folder, "-c", folder / "nginx.conf", "-e", "stderr"]
        with subprocess.Popen(command) as nginx:
            try:
                while not (folder / "nginx.pid").exists():  # written once it listens
                    assert nginx.poll() is None, "nginx did not start"
                    time.sleep(0.02)
                yield f"https://127.0.0.1:{port}/mcp"
            finally:
                nginx.terminate()


@pytest.fixture
def run(gateway, authority, tmp_path):
    refused = {"check": "http_status", "value": 401}
    board = storyboard(
        step("read", "get_products", {"check": "field_present", "path": "products"}),
        step("probe", "list_creatives", refused, auth="none", expect_error=True),
        step("failing", "get_products", {"check": "field_present", "path": "absent"}),
    )
    (tmp_path / "secret").write_bytes(f"\ufeffbuyer:{PASSWORD}\r\n".encode())
    settings = {
        "ca": ["--ca-file", authority.ca_file],
        "certificate": [
            "--client-cert",
            authority.client_cert,
            "--client-key",
            authority.client_key,
        ],
        "password": ["--auth-scheme", "basic", "--auth-file", tmp_path / "secret"],
    }
    suite = ["--suite", "official", "--compliance-dir", write_suite(tmp_path, board)]

    def without(left_out):
        given = [word for name, words in settings.items() if name != left_out for word in words]
        return cli("run", gateway, "--json", *suite, *given)

    return without


def test_steps_probes_and_the_snippet_pass_the_gateway(run):
    done = run(None)
    read, probe, failing = json.loads(done.stdout)["storyboards"][0]["phases"][0]["steps"]
    assert (done.returncode, read["passed"], probe["passed"]) == (1, True, True)
    assert PASSWORD not in done.stdout + done.stderr
    pasted = paste(failing["curl"], ADCP_AUTH_TOKEN=f"buyer:{PASSWORD}")
    assert pasted["result"] == failing["response_record"]["payload"]


@pytest.mark.parametrize(
    ("left_out", "advice"),
    [("ca", "--ca-file"), ("certificate", "--client-cert"), ("password", "Pass --auth")],
)
def test_each_missing_setting_is_named(run, left_out, advice):
    done = run(left_out)
    assert done.returncode == 3
    assert advice in json.loads(done.stdout)["run_summary"]["run"]["stop_detail"]
