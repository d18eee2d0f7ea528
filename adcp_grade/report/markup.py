"""HTML that is escaped unless it says otherwise, and JSON drawn with its faulty fields marked."""

import re
from collections.abc import Iterable
from html import escape

from adcp_grade.core.jsonvalue import Json
from adcp_grade.core.text import value

Trail = tuple[str, ...]

# Of one payload. Past them, only the way to a marked field is still drawn.
_MAX_LINES = 150
_MAX_DEPTH = 40
_SEPARATOR = re.compile(r"[/_.](?=[a-z])")


class Html(str):
    """Markup that is safe as it stands. Any other string is escaped on its way into a tag."""


def join(children: Iterable[str | None]) -> Html:
    return Html("".join([c if type(c) is Html else escape(c, False) for c in children if c]))


def tag(name: str, /, *children: str | None, **attributes: str | None) -> Html:
    """An element. Write the attribute `class` as `class_`, and `data-x` as `data_x`."""
    written = ""
    for key, text in attributes.items():
        if text is not None:
            written += f' {key.rstrip("_").replace("_", "-")}="{escape(text)}"'
    end = "" if name in ("meta", "input") else f"{join(children)}</{name}>"
    return Html(f"<{name}{written}>{end}")


def breakable(text: str) -> Html:
    """Text whose long names wrap at their separators, and not in the middle of a word."""
    return Html(_SEPARATOR.sub(r"\g<0><wbr>", escape(text, False)))


def badge(standing: str, text: str | None = None) -> Html:
    return tag("span", text or standing, class_=f"badge {standing}")


def section(title: str, *children: str | None, anchor: str | None = None) -> Html:
    return tag("section", tag("h2", title), *children, id=anchor)


def marked_json(payload: Json, marks: Iterable[Trail] = ()) -> Html:
    """Indented JSON. A marked field that is absent is drawn where it belongs."""
    return tag("pre", _Drawing(marks).draw(payload, ()))


class _Drawing:
    def __init__(self, marks: Iterable[Trail]) -> None:
        self._marks = set(list(marks)[:_MAX_LINES])
        self._wanted: dict[Trail, dict[str, None]] = {}  # the keys that lead on to a mark
        for mark in self._marks:
            for depth, key in enumerate(mark):
                self._wanted.setdefault(mark[:depth], {})[key] = None
        self._lines = 0

    def draw(self, node: Json, trail: Trail, label: str = "") -> Html:
        self._lines += 1
        if not isinstance(node, dict | list) or not (node or trail in self._wanted):
            drawn = join([label, value(node)])
            is_marked = trail in self._marks or trail in self._wanted
        else:
            drawn = join([label, self._container(node, trail)])
            is_marked = bool(trail) and trail in self._marks
        return tag("mark", drawn) if is_marked else drawn

    def _container(self, node: dict[str, Json] | list[Json], trail: Trail) -> Html:
        is_object = isinstance(node, dict)
        members = node if isinstance(node, dict) else {str(i): v for i, v in enumerate(node)}
        wanted = self._wanted.get(trail, {})
        lines: list[str] = []
        for key, child in members.items():
            has_room = self._lines < _MAX_LINES or key in wanted
            if has_room and len(trail) < _MAX_DEPTH:
                label = f"{value(key)}: " if is_object else ""
                lines.append(self.draw(child, (*trail, key), label))
            elif lines[-1:] != ["…"]:
                lines.append("…")
        for key in sorted(wanted.keys() - members.keys()):
            name = value(key) if is_object else f"item {value(key)}"
            lines.append(tag("mark", f"{name} is missing", class_="missing"))
        indent = "\n" + "  " * len(trail)
        body = (join([f"{',' if i else ''}{indent}  ", line]) for i, line in enumerate(lines))
        return join(["{" if is_object else "[", *body, indent, "}" if is_object else "]"])
