"""What a new user meets: installing outside the checkout, and a first run with an empty store."""

import os
import sys
import tomllib
from collections.abc import Iterator

from packaging.requirements import Requirement

from tests.interop.agents import running
from tests.interop.graders import our_report, ours
from tests.interop.installs import CHECKOUT, COMPARED_SUITE, NPM_CACHE, OURS, call
from tests.interop.processes import Environment, closed_url, measure, scratch


def lowest_versions() -> list[str]:
    """Each dependency, pinned to its lower bound."""
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    pins = []
    for needed in map(Requirement, project["dependencies"]):
        [lowest] = [each.version for each in needed.specifier if each.operator == ">="]
        pins.append(f"{needed.name}=={lowest}")
    return pins


def install_wheel() -> Iterator[str]:
    wheels = scratch("wheels")
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", wheels, CHECKOUT)
    [wheel] = wheels.glob("*.whl")
    return _run_demo_from("a wheel with the lowest versions", str(wheel), *lowest_versions())


def install_from_git() -> Iterator[str]:
    return _run_demo_from("a git URL with the newest versions", f"git+{CHECKOUT.as_uri()}")


def _run_demo_from(origin: str, *requirements: str) -> Iterator[str]:
    venv = scratch("venv")
    call(sys.executable, "-m", "venv", venv)
    call(venv / "bin/python", "-m", "pip", "install", "--no-compile", *requirements, cwd=venv)
    demo = measure([venv / "bin" / OURS.name, "demo"])
    print(f"installed from {origin}: `adcp-grade demo` exits {demo.exit_code}")
    if demo.exit_code:
        yield f"the demo failed when installed from {origin}:\n{demo.stdout}{demo.stderr}"


def _empty_store() -> Environment:
    return {
        # The caller's npm settings, wherever they are kept.
        **{name: v for name, v in os.environ.items() if not name.startswith(("ADCP_", "GITHUB_"))},
        "ADCP_GRADE_HOME": scratch("store"),
        "ADCP_GRADE_SUITE_URL": closed_url(),
        "npm_config_cache": NPM_CACHE,
    }


def fetch_from_npm() -> Iterator[str]:
    """Also leaves the package in NPM_CACHE, which stands in for the registry in `first_run`."""
    env = _empty_store()
    fetched = ours("suite", "fetch", COMPARED_SUITE, env=env)
    stored = ours("suite", "path", COMPARED_SUITE, env=env)
    print(f"`suite fetch` with only npm reachable exits {fetched.exit_code}")
    if fetched.exit_code or stored.exit_code:
        yield f"no suite was stored:\n{fetched.stderr}{stored.stderr}"


def first_run() -> Iterator[str]:
    env = {**_empty_store(), "npm_config_offline": "true"}
    with running("signals") as agent:
        arguments = (agent.url, "--allow-http", "--auth", agent.token, "--json")
        result = our_report(ours("run", *arguments, env=env))
    official = sum(s["passed_count"] for s in result.storyboards if s["origin"] == "official")
    print(f"a run with an empty store passed {official} official steps")
    if not official or result.process.exit_code != 1:
        yield f"the run exited {result.process.exit_code}:\n{result.process.stderr}"
