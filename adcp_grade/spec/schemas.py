"""A suite's JSON Schemas, compiled on first use and resolved from disk only."""

import posixpath
import re
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import orjson

from adcp_grade.core import paths
from adcp_grade.core.errors import UsageError
from adcp_grade.core.exchange import INTERIM_STATUSES
from adcp_grade.core.finding import SchemaVerdict
from adcp_grade.core.jsonvalue import MISSING, Json, JsonObject, as_object, as_text
from adcp_grade.core.options import SchemaMode
from adcp_grade.spec.annotations import Annotations
from adcp_grade.spec.schema_issues import find_issues, ref_of
from adcp_grade.spec.schema_parts import Parts, fields_in, for_compiling

if TYPE_CHECKING:
    from jsonschema_rs import Validator

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_SITE = "https://adcontextprotocol.org"
_ERROR_SCHEMA = "core/error.json"


class SchemaJudgement(NamedTuple):
    strict: SchemaVerdict
    lenient: SchemaVerdict  # without `format` and `additionalProperties: false`
    schema_id: str
    schema_url: str

    def verdict(self, mode: SchemaMode) -> SchemaVerdict:
        return self.strict if mode == "strict" else self.lenient


class _Compiled(NamedTuple):
    validator: "Validator"
    left_out: set[str]  # files
    fields: set[str]  # it is right for any payload that has no others


class Schemas:
    """A `ref` is a path under the suite's `schemas/`, such as `core/product.json`."""

    def __init__(self, directory: Path, version: str) -> None:
        self.version = version
        self._directory = directory
        self._documents: dict[str, JsonObject | None] = {}
        self._validators: dict[tuple[str, bool], _Compiled] = {}
        self._parts = Parts(self.document, _file_named)
        self._prepared: dict[tuple[str, bool], Json] = {}
        self.annotations = Annotations(self.follow)
        self._node_validators: dict[int, tuple[JsonObject, Validator]] = {}

    def document(self, ref: str) -> JsonObject | None:
        if ref not in self._documents:
            self._documents[ref] = self._read(ref)
        return self._documents[ref]

    def _read(self, ref: str) -> JsonObject | None:
        file = self._directory / ref
        if ref.startswith("/") or ".." in ref.split("/") or not file.is_file():
            return None
        try:
            return as_object(orjson.loads(file.read_bytes()))
        except (OSError, orjson.JSONDecodeError) as error:
            raise UsageError(f"{file}: the suite's schema cannot be read: {error}") from None

    def follow(self, uri: str, source: str) -> tuple[Json, str]:
        """What a `$ref` in the file `source` points to, and the file that holds it."""
        ref = _file_named(uri, source)
        return paths.resolve_pointer(self.document(ref), uri.partition("#")[2]), ref

    def task_entry(self, task: str) -> JsonObject:
        """What the suite's manifest says of a task: its protocol, schemas and specialisms."""
        return as_object(
            as_object(as_object(self.document("manifest.json")).get("tools")).get(task)
        )

    def response_ref(self, task: str) -> str | None:
        return as_text(self.task_entry(task).get("response_schema")) or None

    def capability_default(self, path: str) -> Json:
        """The default that the capabilities schema gives a field, or MISSING."""
        node: Json = self.document("protocol/get-adcp-capabilities-response.json")
        for key in path.split("."):
            node = as_object(as_object(as_object(node).get("properties")).get(key))
            node = self.document(ref_of(node["$ref"])) if "$ref" in node else node
        return as_object(node).get("default", MISSING)

    def judge_response(
        self, task: str, payload: Json, ref: str | None = None
    ) -> SchemaJudgement | None:
        """Judge a reply by the variant that it claims to be. None if the suite has no schema."""
        ref = ref if ref and self.document(ref) else self.response_ref(task)
        if not ref or not self.document(ref):
            return None
        fields = as_object(payload)
        if isinstance(fields.get("adcp_error"), dict) and "errors" not in fields:
            # An error on the envelope alone is legal, and the task's schema has no arm for it.
            return self.judge(_ERROR_SCHEMA, fields["adcp_error"], "error", at=("adcp_error",))
        status = fields.get("status")
        if status not in INTERIM_STATUSES:
            return self.judge(ref, payload)
        variant_ref = ref.replace("-response.json", f"-async-response-{status}.json")
        if self.document(variant_ref):
            return self.judge(variant_ref, payload, status)
        judgement = self.judge(ref, payload)
        if judgement:
            for verdict in (judgement.strict, judgement.lenient):
                verdict.variant_fallback_applied, verdict.requested_variant = True, status
        return judgement

    def judge(
        self, ref: str, payload: Json, variant: str = "sync", at: tuple[str, ...] = ()
    ) -> SchemaJudgement | None:
        document = self.document(ref)
        if not document:
            return None

        def verdict(strict: bool) -> SchemaVerdict:
            validator = self._validator(ref, strict, payload)
            if validator.is_valid(payload):
                return SchemaVerdict(valid=True, variant=variant)
            issues, has_more = find_issues(validator, payload, at)
            return SchemaVerdict(
                valid=False, variant=variant, issues=issues, has_more_issues=has_more
            )

        strict = verdict(strict=True)
        return SchemaJudgement(
            strict=strict,
            lenient=strict if strict.valid else verdict(strict=False),
            schema_id=as_text(document.get("$id")) or f"/schemas/{self.version}/{ref}",
            schema_url=self._url(ref),
        )

    def is_valid(self, ref: str, payload: Json) -> bool:
        return self._validator(ref, True, payload).is_valid(payload)

    def accepts(self, node: JsonObject, source: str, value: Json) -> bool:
        """Whether a value satisfies one schema object of the file `source`, taken alone."""
        if id(node) not in self._node_validators:
            compiled = self._compiled(self._anchored(node, source), source, strict=True)
            self._node_validators[id(node)] = node, compiled  # the node is kept, to keep its id
        return self._node_validators[id(node)][1].is_valid(value)

    def _url(self, ref: str) -> str:
        return f"{_SITE}/schemas/{self.version}/{ref}"

    def _validator(self, ref: str, strict: bool, payload: Json) -> "Validator":
        """Of as much of the schema as this payload and the earlier ones can reach."""
        known = self._validators.get((ref, strict))
        if known and not known.left_out:
            return known.validator
        fields, left_out = fields_in(payload), set[str]()
        if fields is not None:
            if known and fields <= known.fields:
                return known.validator
            if known:
                fields |= known.fields
            left_out = self._parts.out_of_reach(ref, fields)
        if known and known.left_out <= left_out:
            validator, left_out = known.validator, known.left_out
        else:
            validator = self._compiled({"$ref": self._url(ref)}, ref, strict, left_out)
        self._validators[ref, strict] = _Compiled(validator, left_out, fields or set())
        return validator

    def _compiled(
        self, schema: JsonObject, source: str, strict: bool, left_out: Collection[str] = ()
    ) -> "Validator":
        import jsonschema_rs

        def retrieve(uri: str) -> Json:
            ref = ref_of(uri)
            if ref in left_out:
                return {}
            document = self.document(ref)
            if document is None:
                raise LookupError(f"{uri} is not in the suite")
            if (ref, strict) not in self._prepared:
                self._prepared[ref, strict] = for_compiling(document, strict=strict)
            return self._prepared[ref, strict]

        try:
            return jsonschema_rs.Draft7Validator(
                schema,
                retriever=retrieve,
                validate_formats=strict,
                formats={"uuid": lambda text: bool(_UUID.fullmatch(text))},  # not in draft 7
                mask="the value",  # values are reported apart, where redaction can see them
            )
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            cause = str(error).partition("\n")[0]
            raise UsageError(f"{self._directory / source}: unusable schema: {cause}") from None

    def _anchored(self, node: Json, source: str) -> Json:
        """A piece of a file with each `$ref` made whole, so that it can be compiled alone."""
        if isinstance(node, list):
            return [self._anchored(item, source) for item in node]
        if not isinstance(node, dict):
            return node
        anchored = {key: self._anchored(value, source) for key, value in node.items()}
        if isinstance(node.get("$ref"), str):
            _, file = self.follow(node["$ref"], source)
            anchored["$ref"] = self._url(file) + "".join(node["$ref"].partition("#")[1:])
        return anchored


def _file_named(uri: str, source: str) -> str:
    file = uri.partition("#")[0]
    beside_source = posixpath.normpath(posixpath.join(posixpath.dirname(source), file))
    return ref_of(file) or (beside_source if file else source)
