"""The term codec. Ground terms cross the bridge as canonical text, which one call reads or writes whole.

A number is an int or a finite float, an atom is a str, a list is a list, and the compound f(a, 1) is the tuple
("f", "a", 1). A Prolog string arrives as a str. Every atom is written quoted and escaped, so text stays text.
"""

import re
from functools import lru_cache
from typing import Any

from r2hybrid.errors import PrologError

Term = Any

_UNSAFE = re.compile(r"[^ -&(-\[\]-~]")
_ESCAPE = r"\\(?:x[0-9a-fA-F]+\\|[0-7]+\\|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[abefnrstv0\\'\"`])"
_TOKEN = re.compile(
    rf"""([\[\](),])|(-?\d+\.\d+(?:e[+-]?\d+)?(?!\w))|(-?\d+(?![\w.]))"""
    rf"""|('(?:[^'\\]|{_ESCAPE})*'|"(?:[^"\\]|{_ESCAPE})*"|(?![A-Z])[^\W\d_]\w*|[-+*/\\^<>=~:.?@#&$]+|[!;]|\{{\}}"""
    r"""|[^\x00-\x7f]+)(\(?)|(\S)""",
)
_LETTERS = {"a": "\a", "b": "\b", "e": "\x1b", "f": "\f", "n": "\n", "r": "\r", "s": " ", "t": "\t", "v": "\v"}


def encode(term: Term) -> str:
    """ASCII text that Prolog reads as this term."""
    kind = type(term)
    if kind is int or (kind is float and term - term == 0):
        text = repr(term)
        return text.replace("e", ".0e") if "e" in text and "." not in text else text
    if kind is list:
        return f"[{','.join(map(encode, term))}]"
    if kind is tuple and len(term) > 1 and isinstance(term[0], str):
        return f"{_quoted(term[0])}({','.join(map(encode, term[1:]))})"
    if isinstance(term, str):
        return _quoted(term)
    raise PrologError(f"{term!r} cannot be sent to Prolog.")


def decode(text: str) -> Term:
    """The ground term that Prolog wrote, quoted and without operators."""
    items: list[Term] = []
    enclosing: list[tuple[list[Term], str]] = []
    wants_term = True
    try:
        for mark, real, integer, atom, opens, stray in _TOKEN.findall(text):
            if mark == ",":
                if wants_term or not enclosing:
                    raise ValueError
                wants_term = True
            elif mark in ("]", ")"):
                outer, closing = enclosing.pop()
                if mark != closing or (wants_term and items):
                    raise ValueError
                outer.append(items if mark == "]" else tuple(items))
                items, wants_term = outer, False
            elif not wants_term or stray or mark == "(":
                raise ValueError
            elif mark or opens:
                enclosing.append((items, "]" if mark else ")"))
                items = [] if mark else [_unquoted(atom)]
            else:
                items.append(float(real) if real else int(integer) if integer else _unquoted(atom))
                wants_term = False
        if wants_term or enclosing:
            raise ValueError
    except (ValueError, IndexError, OverflowError):
        raise PrologError(f"Prolog sent {text[:80]!r}, which is no whole ground term.") from None
    return items[0]


@lru_cache(maxsize=1024)
def _quoted(text: str) -> str:
    return "'" + _UNSAFE.sub(lambda match: f"\\x{ord(match[0]):x}\\", text) + "'"


def _unquoted(atom: str) -> str:
    return re.sub(_ESCAPE, _unescaped, atom[1:-1]) if atom[0] in "'\"" else atom


def _unescaped(match: re.Match[str]) -> str:
    code = match[0][1:]
    if len(code) == 1:
        return "\0" if code == "0" else _LETTERS.get(code, code)
    return chr(int(code[:-1], 8) if code[0].isdigit() else int(code[1:].rstrip("\\"), 16))
