"""The `skip_if` grammar: names, literals, `!`, `==`, `!=`, `&&`, `||` and parentheses."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import MISSING, Json, JsonObject, same

MAX_TOKENS = 200

_TOKEN = re.compile(
    r"""\s*(\|\||&&|==|!=|!|\(|\)|'[^']*'|"[^"]*"|-?[0-9]{1,15}(?:\.[0-9]+)?|[A-Za-z_][\w.\[\]-]*)"""
)
_CONSTANTS = {"true": True, "false": False, "null": None}
_ROOTS = ("test_kit.", "context.")
_PRIOR_STEP = re.compile(r"prior_step\.(.+)\.passed")

_Evaluator = Callable[[JsonObject], Json]


class ExpressionError(ValueError):
    """The text is not an expression."""


@dataclass(frozen=True)
class Expression:
    names: tuple[str, ...]  # such as `context.proposal_id`
    _evaluate: _Evaluator

    def holds(self, *, test_kit: JsonObject, context: JsonObject) -> bool:
        return _truthy(self._evaluate({"test_kit": test_kit, "context": context}))


@lru_cache(maxsize=256)
def parse(text: str) -> Expression:
    parser = _Parser(_tokens(text))
    evaluator = parser.either()
    if parser.tokens:
        raise ExpressionError(f"unexpected {parser.tokens[-1]!r}")
    return Expression(tuple(parser.names), evaluator)


def prior_step(contributes_if: str) -> str | None:
    """The step named by `prior_step.<id>.passed`, the only form of `contributes_if`."""
    match = _PRIOR_STEP.fullmatch(contributes_if.strip())
    return match[1] if match else None


def _truthy(value: Json) -> bool:
    """As in JavaScript, where an empty array or object is true."""
    return isinstance(value, list | dict) or bool(value)


def _tokens(text: str) -> list[str]:
    tokens: list[str] = []
    text, position = text.rstrip(), 0
    while position < len(text):
        match = _TOKEN.match(text, position)
        if not match:
            raise ExpressionError(f"cannot read {text[position:].strip()[:20]!r}")
        if len(tokens) == MAX_TOKENS:
            raise ExpressionError(f"longer than {MAX_TOKENS} tokens")
        tokens.append(match[1])
        position = match.end()
    return tokens


class _Parser:
    def __init__(self, tokens: list[str]) -> None:
        self.tokens = tokens[::-1]
        self.names: list[str] = []

    def _take(self, token: str) -> bool:
        found = self.tokens[-1:] == [token]
        if found:
            self.tokens.pop()
        return found

    def either(self) -> _Evaluator:
        alternatives = [[self._comparison()]]
        while (is_or := self._take("||")) or self._take("&&"):
            if is_or:
                alternatives.append([])
            alternatives[-1].append(self._comparison())
        return lambda scope: any(all(_truthy(t(scope)) for t in terms) for terms in alternatives)

    def _comparison(self) -> _Evaluator:
        left = self._operand()
        if not ((wants_equal := self._take("==")) or self._take("!=")):
            return left
        right = self._operand()
        return lambda scope: same(left(scope), right(scope)) == wants_equal

    def _operand(self) -> _Evaluator:
        if self._take("!"):
            negated = self._operand()
            return lambda scope: not _truthy(negated(scope))
        if self._take("("):
            inner = self.either()
            if not self._take(")"):
                raise ExpressionError("a parenthesis is not closed")
            return inner
        if not self.tokens:
            raise ExpressionError("a value is missing at the end")
        token = self.tokens.pop()
        if token.startswith(_ROOTS):
            return self._name(token)
        literal = _literal(token)
        return lambda _: literal

    def _name(self, name: str) -> _Evaluator:
        try:
            paths.parse(name)
        except paths.PathError as error:
            raise ExpressionError(str(error)) from None
        self.names.append(name)
        return lambda scope: paths.resolve(scope, name)


def _literal(token: str) -> Json:
    if token[0] in "'\"":
        return token[1:-1]
    if token[0] in "-0123456789":
        return float(token)
    value = _CONSTANTS.get(token, MISSING)
    if value is MISSING:
        raise ExpressionError(f"{token!r} is not a literal, a test_kit. name or a context. name")
    return value
