"""Reading a `Content-Type`."""

from adcp_grade.core.jsonvalue import Json, as_text


def media_type(content_type: Json) -> str:
    return as_text(content_type).partition(";")[0].strip().lower()


def is_json_type(content_type: Json) -> bool:
    name = media_type(content_type)
    return name == "application/json" or name.endswith("+json")
