"""The words of a search, with OR, NOT, phrases and parentheses.

either = all { "OR" all }
all    = one { ["AND"] one }
one    = ("NOT" | "-") one | "(" either ")" | '"' phrase '"' | word
"""

import re
from collections import deque
from typing import Literal, NamedTuple

from state.search.folding import fold_all, is_unspaced

SHORTEST_PREFIX = 3
MAX_LENGTH = 1000
MAX_TERMS = 40
MAX_DEPTH = 10

_QUOTES = '"\u201c\u201d\u201e'
_TOKEN = re.compile(
    rf"""[{_QUOTES}] [^{_QUOTES}]* [{_QUOTES}]?
       | [()]
       | (?<!-) - (?=[^\s)-])  # Any other dash is only punctuation.
       | [^\s(){_QUOTES}-] [^\s(){_QUOTES}]*""",
    re.VERBOSE,
)


class MalformedQuery(ValueError):
    """Its message is for the person who asked."""


class Operation(NamedTuple):
    operator: Literal["AND", "OR", "NOT"]
    operands: tuple["Expression", ...]


Expression = Operation | str
"""A string is what the folded text must contain. One that does not end in a space is a prefix."""


def parse(query: str) -> Expression | None:
    """None if it has nothing to look for, as `***` has not. Raises MalformedQuery."""
    if len(query) > MAX_LENGTH:
        raise MalformedQuery(f"the query is longer than {MAX_LENGTH:,} characters")
    tokens = deque(_TOKEN.findall(query))
    if sum(token not in ("AND", "OR", "NOT", "-", "(", ")") for token in tokens) > MAX_TERMS:
        raise MalformedQuery(f"the query has more than {MAX_TERMS} words and phrases")
    expression = _either(tokens, 0) if tokens else None
    if tokens:
        raise MalformedQuery("a `)` has no `(` before it")
    return expression


def needle(words: str, *, is_whole: bool) -> str | None:
    """What a folded text has if it has these words, in this order."""
    [folded] = fold_all([words])
    if not folded.strip():
        return None
    last = folded.split()[-1]
    is_open = is_unspaced(last[-1]) or (not is_whole and len(last) >= SHORTEST_PREFIX)
    return folded[is_unspaced(folded[1]) : len(folded) - is_open]


def joined(operator: Literal["AND", "OR"], *operands: Expression | None) -> Expression | None:
    """Operands that have nothing to look for are left out."""
    kept = tuple(dict.fromkeys(filter(None, operands)))
    return Operation(operator, kept) if len(kept) > 1 else next(iter(kept), None)


def holds(expression: Expression, folded: str) -> bool:
    if isinstance(expression, str):
        return expression in folded
    each = (holds(operand, folded) for operand in expression.operands)
    if expression.operator == "AND":
        return all(each)
    return any(each) == (expression.operator == "OR")


def _either(tokens: deque[str], depth: int) -> Expression | None:
    operands = [_all(tokens, depth)]
    while _take(tokens, "OR"):
        operands.append(_all(tokens, depth))
    return joined("OR", *operands)


def _all(tokens: deque[str], depth: int) -> Expression | None:
    operands = [_one(tokens, depth)]
    while _take(tokens, "AND") or (tokens and tokens[0] not in ("OR", ")")):
        operands.append(_one(tokens, depth))
    return joined("AND", *operands)


def _one(tokens: deque[str], depth: int) -> Expression | None:
    if depth > MAX_DEPTH:
        raise MalformedQuery(f"the query is nested more than {MAX_DEPTH} deep")
    if not tokens:
        raise MalformedQuery("a word is missing at the end of the query")
    token = tokens.popleft()
    if token in ("AND", "OR", ")"):
        raise MalformedQuery(f"a word is missing before `{token}`")
    if token in ("NOT", "-"):
        operand = _one(tokens, depth + 1)
        return operand and Operation("NOT", (operand,))
    if token == "(":
        inner = _either(tokens, depth + 1)
        if not _take(tokens, ")"):
            raise MalformedQuery("a `(` is never closed")
        return inner
    is_phrase = token[0] in _QUOTES
    if is_phrase and (len(token) == 1 or token[-1] not in _QUOTES):
        raise MalformedQuery("a quotation mark is never closed")
    return needle(token, is_whole=is_phrase)


def _take(tokens: deque[str], token: str) -> bool:
    return bool(tokens and tokens[0] == token and tokens.popleft())
