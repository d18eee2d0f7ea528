"""The command line. Its modules import the engine only inside a command, to keep `--help` quick."""

import atexit
import gc
import os
import sys

from adcp_grade.cli.streams import guarded_streams
from adcp_grade.core.errors import NoVerdictError, UsageError


@guarded_streams()
def main() -> None:
    # Imports, suites and replies make many objects and few cycles. Looking for cycles less often,
    # and not at all on the way out, saves a fifth of a short run.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    # httpx does without its own command line, which would load click, rich and pygments.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    from adcp_grade.cli.app import app

    try:
        app(prog_name="adcp-grade")
    except (UsageError, NoVerdictError) as error:
        from adcp_grade.core.text import plain_lines

        for line in plain_lines(str(error)):
            print(f"error: {line}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 3)
    except Exception as error:
        if os.environ.get("ADCP_GRADE_DEBUG"):
            raise
        # Left alone, Python would exit 1, which says that the agent failed.
        print(
            f"error: adcp-grade itself failed ({type(error).__name__}), so there is no verdict. "
            "Set ADCP_GRADE_DEBUG=1 to see where.",
            file=sys.stderr,
        )
        sys.exit(3)
