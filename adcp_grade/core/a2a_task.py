"""Reading an A2A Task the same way in versions 0.3 and 1.0."""

from adcp_grade.core.jsonvalue import Json, JsonObject, as_list, as_object, as_text, objects_in

FINAL_STATES = ("completed", "failed", "canceled", "rejected")
INTERIM_STATES = ("submitted", "working", "input-required", "auth-required")

_WRAPPERS = frozenset({"task", "message", "statusUpdate", "artifactUpdate"})


def task_in(result: Json) -> JsonObject:
    """A result less the wrapper of 1.0. A wrapper inside a wrapper is nothing."""
    fields = as_object(result)
    if len(fields) != 1 or not fields.keys() <= _WRAPPERS:
        return fields
    inner = as_object(next(iter(fields.values())))
    return {} if inner.keys() & _WRAPPERS else inner


def state_of(task: JsonObject) -> str:
    state = as_text(as_object(task.get("status")).get("state"))
    return state.removeprefix("TASK_STATE_").lower().replace("_", "-") if state.isascii() else ""


def data_parts(parts: Json) -> list[JsonObject]:
    return objects_in([part.get("data") for part in objects_in(parts)])


def status_parts(task: JsonObject) -> list[JsonObject]:
    return objects_in(as_object(as_object(task.get("status")).get("message")).get("parts"))


def first_artifact(task: JsonObject) -> JsonObject:
    return as_object(next(iter(as_list(task.get("artifacts"))), None))


def artifact_payload(task: JsonObject) -> JsonObject | None:
    """The last DataPart of the first artifact: earlier ones are superseded progress."""
    return next(reversed(data_parts(first_artifact(task).get("parts"))), None)
