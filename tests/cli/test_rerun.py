"""The rerun command keeps every option that bears on what is sent."""

import shlex
from pathlib import Path

import pytest
from msgspec import Struct
from msgspec.structs import replace

from adcp_grade.core.options import (
    Credential,
    NamedAgent,
    RunOptions,
    SigningOptions,
    SuiteOptions,
    TrustedMatchOptions,
)
from adcp_grade.core.redaction import Redactor
from adcp_grade.storyboard.runner.rerun import rerun_command

URL = "https://agent.example/mcp"
BASE = RunOptions(
    urls=(URL,),
    signing=SigningOptions(vectors_only=True),
    trusted_match=TrustedMatchOptions(context_url=URL, identity_url=URL),
)
LEFT_OUT = {
    *("storyboards", "tracks", "files", "only", "shard", "jobs"),  # it names one storyboard
    "seed",  # a living agent already holds the ids that it gave
    "reset",  # like --start, a shell line that may hold secrets
    "suite.version",  # it names the release that was graded
    *("credential.secret", "credential.variable"),  # read from the environment
    *("webhooks.replay_store", "webhooks.revocation_store"),  # objects, for the API alone
}
SAMPLES = {
    "agents": {"other": NamedAgent(url=URL)},
    "kit_credentials": {"live": Credential(secret="key-of-a-kit")},
    "started_urls": (URL,),
    "suite.directory": Path("suite"),
}


def leaves(struct, prefix=""):
    for name in struct.__struct_fields__:
        value = getattr(struct, name)
        if isinstance(value, Struct):
            yield from leaves(value, f"{prefix}{name}.")
        else:
            yield prefix + name


def changed(struct, path, whole_path):
    name, _, rest = path.partition(".")
    value = getattr(struct, name)
    if rest:
        return replace(struct, **{name: changed(value, rest, whole_path)})
    by_type = {bool: not value, tuple: ("other",), dict: {"other": "value"}}
    return replace(struct, **{name: SAMPLES.get(whole_path, by_type.get(type(value), "other"))})


def command(options):
    return rerun_command(options, {"--storyboards": "board"}, "3.1.0", Redactor.for_run(options))


@pytest.mark.parametrize("path", [each for each in leaves(BASE) if each not in LEFT_OUT])
def test_each_option_shows_in_the_command(path):
    assert command(changed(BASE, path, path)) != command(BASE)


def test_vectors_that_were_left_out_stay_out():
    options = RunOptions(
        urls=(URL,),
        suite=SuiteOptions(digest="sha256:abc"),
        signing=SigningOptions(vectors_only=True, only=("001", "020"), skip=("020",)),
    )
    assert shlex.split(command(options)) == [
        *("adcp-grade", "grade", "request-signing", URL, "--compliance-version", "3.1.0"),
        *("--compliance-digest", "sha256:abc", "--only", "001,020", "--skip", "020"),
    ]


def test_a_url_with_a_secret_is_read_from_a_variable():
    keyed = f"{URL}?k=Zx81kQp0"
    words = command(RunOptions(urls=(keyed,), agents={"b": NamedAgent(url=keyed)})).split()
    assert (words[2], words[-1]) == ('"${ADCP_URL?}"', 'b="${ADCP_URL_B?}"')
