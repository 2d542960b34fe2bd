"""The query library, as the text that follows a theory's facts in an export."""

import re
from functools import cache

from r2hybrid.bridge.locate import SOURCES

_HEADER = re.compile(r"^:- module\(.*?\]\)\.\n", re.MULTILINE | re.DOTALL)
_OWN_IMPORT = re.compile(r"^:- (?:use_module|reexport)\((?:'\.\./\w+/)?(r2_\w+).*?\)\.\n", re.MULTILINE | re.DOTALL)


@cache
def library() -> str:
    """The module r2_queries and all that it imports, as plain clauses."""
    bodies: dict[str, str] = {}

    def include(module: str) -> None:
        if module not in bodies:
            source = next(SOURCES.glob(f"*/{module}.pl")).read_text(encoding="utf-8")
            for imported in _OWN_IMPORT.findall(source):
                include(imported)
            bodies[module] = _OWN_IMPORT.sub("", _HEADER.sub("", source)).replace("/** <module>", "/*")

    include("r2_queries")
    return "\n".join(bodies.values())
