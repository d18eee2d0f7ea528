import json
from pathlib import Path

import pytest

from tests.traffic.recordings import har


@pytest.fixture
def graded(command):
    """The exit code and the result for some entries, or for the file `t.har` as it stands."""

    def grade(entries=None, *options):
        if entries is not None:
            Path("t.har").write_text(har(*entries))
        ended = command("grade", "traffic", "t.har", "--suite", "builtin", "--json", *options)
        return ended.code, json.loads(ended.out)

    return grade
