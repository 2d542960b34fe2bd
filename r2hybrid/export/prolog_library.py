"""The query library, as the text that follows a theory's facts in an export."""

from functools import cache

from r2hybrid.bridge.locate import SOURCES

_FOLDERS = ("theory", "analysis")


@cache
def library() -> str:
    """Every module as it is written, after a prelude that lets them load as one. No two may define one predicate."""
    modules = [path for folder in _FOLDERS for path in sorted((SOURCES / folder).glob("*.pl"))]
    paths = [SOURCES / "runtime" / "export_prelude.pl", *modules]
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)
