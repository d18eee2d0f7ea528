"""The command line that gives a run's options again. It never holds a credential."""

import shlex

from adcp_grade.core.jsonvalue import show
from adcp_grade.core.option_forms import Word
from adcp_grade.core.option_rows import Row
from adcp_grade.core.option_table import OPTIONS, SELECTION, URL, VECTORS
from adcp_grade.core.options import Job, RunOptions, variable_for
from adcp_grade.core.redaction import Redactor
from adcp_grade.core.urls import origin

# What narrows the run comes last, where it is easy to change.
_LAST = (*SELECTION, *VECTORS)
_ORDER = (URL, *(row for row in OPTIONS.values() if row not in (URL, *_LAST)), *_LAST)


def command_line(command: str, options: RunOptions, redactor: Redactor) -> str:
    """`adcp-grade COMMAND`, with each option that is not at its default."""
    job = Job(options=options)
    words = ["adcp-grade", command]
    for row in _ORDER:
        value = row.value_in(job)
        if value != row.default:
            words += _words_of(row, value, redactor)
    return " ".join(words)


def _words_of(row: Row, value: object, redactor: Redactor) -> list[str]:
    if row.spelling.given is bool:
        if row.default is None and not value:
            return [f"--no-{row.name}"]
        return [row.flag]
    words = []
    for word in row.spelling.write(value):
        if not row.is_argument:
            words.append(row.short or row.flag)
        label = word.label and shlex.quote(word.label)
        words.append(label + _quoted(word, row, redactor))
    return words


def _quoted(word: Word, row: Row, redactor: Redactor) -> str:
    if word.value is None:
        return f'"${word.variable}"'
    if not isinstance(word.value, str):
        return shlex.quote(show(redactor.clean(word.value)))
    if origin(word.value) and redactor.text(word.value) != word.value:
        # Masked, a URL that holds a secret would lead elsewhere.
        variable = word.variable or variable_for(row.name, "ADCP")
        return f'"${{{variable}?}}"'
    return shlex.quote(word.value)
