"""The Job that some arguments give, with nothing run."""

import typer

from adcp_grade.cli.commands import takes
from adcp_grade.core.option_table import OPTIONS

_jobs, _app = [], typer.Typer()


@_app.command()
@takes(OPTIONS.values(), reads="all")
def _keep(job):
    _jobs.append(job)


_parser = typer.main.get_command(_app)


def job_of(*arguments):
    _parser.main(list(map(str, arguments)), standalone_mode=False)
    return _jobs.pop()
