"""A storyboard's test kit as one run sees it, and whose credential its steps carry."""

from msgspec import Struct
from msgspec.structs import replace

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text, overlay
from adcp_grade.core.options import Credential, RunOptions, variable_for
from adcp_grade.spec import tasks
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.schemas import Schemas
from adcp_grade.suite.model import Phase, Step, StepAuth

_RELATIONSHIP = "commercial_relationship"


class Kit(Struct, kw_only=True, frozen=True):
    values: JsonObject
    operator_values: JsonObject  # the operator's own kit, which alone can vouch for the agent
    # Set when the kit stands for a principal other than the operator's, such as a live-mode one.
    special_principal: str | None = None
    special_credential: Credential | None = None
    demo_credential: Credential | None = None  # used when the operator gave none

    def needs_special_principal(self, phase: Phase, step: Step) -> bool:
        uses_key = isinstance(step.auth, StepAuth) and step.auth.from_test_kit is True
        return bool(self.special_principal) and (uses_key or _RELATIONSHIP in (phase.skip_if or ""))

    def task_of(self, step: Step, profile: AgentProfile, schemas: Schemas | None) -> str | None:
        """The task that a step calls, after any `$test_kit` reference."""
        path = step.task.removeprefix("$test_kit.")
        if path == step.task:
            return step.task
        task = as_text(paths.resolve(self.values, path)) or step.task_default
        if path != "auth.probe_task":
            return task
        for preferred in (task, *tasks.PROBE_TASKS):
            if preferred in profile.tools:
                return preferred
        reads = (tool for tool in sorted(profile.tools) if schemas and _can_probe(tool, schemas))
        return next(reads, None)


def _can_probe(task: str, schemas: Schemas) -> bool:
    """Whether the task reads an account's own data, and is valid with no argument."""
    if tasks.is_write(task, {}) or task in tasks.CATALOG_TASKS:
        return False
    ref = as_text(schemas.task_entry(task).get("request_schema"))
    schema = schemas.document(ref) if ref else None
    if not schema or "account" not in as_object(schema.get("properties")):
        return False
    return not any(schema.get(demand) for demand in ("required", "anyOf", "oneOf"))


def kit_for_run(
    authored: JsonObject, operator: JsonObject, credential: Credential, options: RunOptions
) -> Kit:
    values = overlay(authored, operator)
    name = as_text(authored.get("id"))
    special = authored.get("sandbox") is False or (
        _RELATIONSHIP in authored and _RELATIONSHIP not in operator
    )
    anonymous = credential.is_anonymous and not options.network.client_cert
    if not anonymous:
        # Which of these keys exists decides which phases run; the secret itself stays out.
        auth = as_object(values.get("auth")).items()
        kept = {key: value for key, value in auth if key not in ("api_key", "basic")}
        mechanism = {"bearer": {"api_key": True}, "basic": {"basic": True}}
        in_headers = {} if credential.is_anonymous else mechanism.get(credential.scheme, {})
        values = {**values, "auth": kept | in_headers}
    own = credential_in(operator) if operator.get("id") == name else None
    own = options.kit_credentials.get(name, own)
    return Kit(
        values=values,
        operator_values=operator,
        special_principal=name if special else None,
        special_credential=own and replace(own, variable=variable_for(name)),
        demo_credential=credential_in(authored) if anonymous and not special else None,
    )


def credential_in(kit: JsonObject) -> Credential | None:
    auth = as_object(kit.get("auth"))
    if as_text(auth.get("api_key")):
        return Credential(secret=auth["api_key"])
    return basic_credential(auth.get("basic"))


def basic_credential(entry: object) -> Credential | None:
    fields = as_object(entry)
    pair = as_text(entry) or as_text(fields.get("credentials"))
    if "username" in fields:
        pair = f"{fields['username']}:{fields.get('password', '')}"
    return Credential(scheme="basic", secret=pair) if pair else None
