"""`adcp-grade grade signer`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from adcp_grade.cli.commands import takes
from adcp_grade.cli.output import grade_and_exit
from adcp_grade.core.option_table import CONNECTION, OUTPUT
from adcp_grade.core.options import Job

if TYPE_CHECKING:
    from adcp_grade.results.records import RunResult


@takes(CONNECTION, OUTPUT, "covers-content-digest", "compliance-version")
def signer(
    job: Job,
    key_file: Annotated[Path | None, Option(metavar="FILE", help="A private JWK.")] = None,
    signer_url: Annotated[
        str | None, Option(metavar="URL", help="Or a service that signs, such as a KMS's.")
    ] = None,
    signer_auth: Annotated[
        str | None,
        Option(metavar="HEADER", envvar="ADCP_SIGNER_AUTH", help="Its Authorization header."),
    ] = None,
    kid: Annotated[str | None, Option(metavar="ID", help="Default: the key file's.")] = None,
    alg: Annotated[
        Literal["ed25519", "ecdsa-p256-sha256"] | None, Option(help="Default: the key file's.")
    ] = None,
    jwks_url: Annotated[
        str | None, Option(metavar="URL", help="Default: found through the agent's brand.json.")
    ] = None,
    operation: Annotated[
        str, Option(metavar="TASK", help="The task of the sample request.")
    ] = "create_media_buy",
) -> None:
    """Have a signer sign a sample request, and verify it against the published keys.

    \b
    Examples:
      adcp-grade grade signer https://buyer.example/mcp --key-file key.jwk
      adcp-grade grade signer https://buyer.example/mcp --signer-url "$KMS" --kid k1 --alg ed25519
    """

    def grade(job: Job) -> "RunResult":
        from adcp_grade.api.signer import SignerOptions, grade_signer
        from adcp_grade.report.progress import Progress

        terms = SignerOptions(
            key_file=key_file,
            signer_url=signer_url,
            signer_auth=signer_auth,
            kid=kid,
            alg=alg,
            jwks=jwks_url,
            operation=operation,
        )
        with Progress() as progress:
            return grade_signer(job.options, terms, progress)

    grade_and_exit(job, grade, [key_file])
