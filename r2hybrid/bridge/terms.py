"""The term codec. Ground terms cross the bridge as canonical text, which one call reads or writes whole.

A number is an int or a finite float, an atom is a str, a list is a list, and the compound f(a, 1) is the tuple
("f", "a", 1). A Prolog string arrives as a str. Atoms are quoted and escaped, so text stays text.
`atom` and `number` write the same for people to read, as in an exported theory.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from math import isfinite
from typing import Any

import msgspec

from r2hybrid.errors import PrologError

Term = Any

_BARE = re.compile(r"[a-z][A-Za-z0-9_]*")
_OPERATORS = frozenset(
    (
        *("as", "discontiguous", "div", "divmod", "dynamic", "in", "initialization", "is", "meta_predicate", "mod"),
        *("module_transparent", "multifile", "public", "rdiv", "rem", "table", "tdiv", "thread_initialization"),
        *("thread_local", "tnot", "volatile", "xor"),
    )
)
_EXACT_INTEGERS = 1e15
"""Below this a whole float is short as an integer, and converts back exactly."""
_ESCAPE = r"\\(?:x[0-9a-fA-F]+\\|[0-7]+\\|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[abefnrstv0\\'\"`])"
_ATOM = (
    rf"""'(?:[^'\\]|{_ESCAPE})*'|"(?:[^"\\]|{_ESCAPE})*"|[a-z]\w*|[-+*/\\^<>=~:.?@#&$]+|[!;]|\{{\}}|[^\x00-\x7f]+\w*"""
)
_NUMBER = r"-?[0-9]+(?:\.[0-9]+(?:e[+-]?[0-9]+)?)?"
_END = r"(?:,(?![\])]|\Z)|(?=[\])]|\Z))"
_TOKEN = re.compile(rf"(?:{_NUMBER}|[\])]){_END}|\[|(?:{_ATOM})(?:\((?!\))|{_END})")
"""A token takes the comma after it, so that a text is well formed if its tokens cover it and its brackets match."""
_VALUE, _OPEN, _CLOSE = range(3)
_shortest_digits = msgspec.json.Encoder().encode
"""As exact as `repr`, and several times as fast."""
_LETTERS = {"a": "\a", "b": "\b", "e": "\x1b", "f": "\f", "n": "\n", "r": "\r", "s": " ", "t": "\t", "v": "\v"}


def encode(term: Term) -> str:
    """ASCII text that Prolog reads as this term."""
    return _joined((term,))


def _joined(terms: Sequence[Term]) -> str:
    """The terms, with commas between them. Most are numbers and atoms, which take no call of their own."""
    texts = []
    for term in terms:
        kind = type(term)
        if kind is int:
            texts.append(repr(term))
        elif kind is float and isfinite(term):
            digits = _shortest_digits(term).decode()
            texts.append(digits if "." in digits else _real(term))
        elif kind is tuple and len(term) > 1 and isinstance(term[0], str):
            texts.append(f"{_in_ascii(term[0])}({_joined(term[1:])})")
        elif kind is list:
            texts.append(f"[{_joined(term)}]")
        elif isinstance(term, str):
            texts.append(_in_ascii(term))
        else:
            raise PrologError(f"{term!r} cannot be sent to Prolog.")
    return ",".join(texts)


def atom(text: str) -> str:
    """Quoted only where need be, and with its printable letters as they are."""
    return text if _BARE.fullmatch(text) and text not in _OPERATORS else _quoted(text, ascii_only=False)


def number(value: float) -> str:
    """The shortest text that Prolog reads as this very number."""
    value = float(value)
    return str(int(value)) if value.is_integer() and abs(value) < _EXACT_INTEGERS else _real(value)


def decode(text: str) -> Term:
    """The ground term that Prolog wrote, quoted and without operators."""
    items: list[Term] = []
    enclosing: list[list[Term]] = []
    closers: list[str] = []
    tokens = _TOKEN.findall(text)
    try:
        for role, value, closer in map(_meaning, tokens):
            if role == _VALUE:
                items.append(value)
            elif role == _OPEN:
                enclosing.append(items)
                closers.append(closer)
                items = [*value]
            elif closers.pop() == closer:
                enclosing[-1].append(items if closer == "]" else tuple(items))
                items = enclosing.pop()
            else:
                raise ValueError
        if enclosing or len(items) != 1 or len("".join(tokens)) != len(text):
            raise ValueError
    except (ValueError, IndexError, OverflowError):
        raise PrologError(f"Prolog sent {text[:80]!r}, which is no whole ground term.") from None
    return items[0]


@lru_cache(maxsize=4096)
def _meaning(token: str) -> tuple[int, Term, str]:
    if token[0] in "])":
        return _CLOSE, None, token[0]
    if token == "[":
        return _OPEN, (), "]"
    if token[-1] == "(":
        return _OPEN, (_unquoted(token[:-1]),), ")"
    token = token.removesuffix(",")
    if token[0] in "-0123456789" and token[-1].isdigit():
        if "." in token and not isfinite(float(token)):
            raise ValueError
        return _VALUE, float(token) if "." in token else int(token), ""
    return _VALUE, _unquoted(token), ""


def _real(value: float) -> str:
    text = repr(value)
    return text if "." in text else text.replace("e", ".0e")


@lru_cache(maxsize=1024)
def _in_ascii(text: str) -> str:
    return _quoted(text, ascii_only=True)


def _quoted(text: str, ascii_only: bool) -> str:
    def escaped(character: str) -> str:
        if character in "'\\":
            return "\\" + character
        is_plain = character.isprintable() and (character.isascii() or not ascii_only)
        return character if is_plain else f"\\x{ord(character):x}\\"

    return "'" + "".join(map(escaped, text)) + "'"


def _unquoted(token: str) -> str:
    return re.sub(_ESCAPE, _unescaped, token[1:-1]) if token[0] in "'\"" else token


def _unescaped(match: re.Match[str]) -> str:
    code = match[0][1:]
    if len(code) == 1:
        return "\0" if code == "0" else _LETTERS.get(code, code)
    return chr(int(code[:-1], 8) if code[0].isdigit() else int(code[1:].rstrip("\\"), 16))
