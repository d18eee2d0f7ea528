"""Options that several commands share, declared once as dataclasses."""

import dataclasses
import inspect
from collections.abc import Callable
from typing import Any


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the fields of each dataclass parameter as options of the command itself."""
    groups: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            parameters += inspect.signature(groups[name]).parameters.values()
        else:
            parameters.append(parameter)

    def flattened(**values: Any) -> None:
        built = {
            name: group(
                **{field.name: values.pop(field.name) for field in dataclasses.fields(group)}
            )
            for name, group in groups.items()
        }
        command(**values, **built)

    flattened.__doc__ = command.__doc__
    flattened.__annotations__ = {each.name: each.annotation for each in parameters}
    signature = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in parameters])
    flattened.__signature__ = signature  # type: ignore[attr-defined]
    return flattened
