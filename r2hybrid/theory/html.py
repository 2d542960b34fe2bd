"""A theory as an HTML table, for a notebook or a report."""

from collections.abc import Iterable
from html import escape

from r2hybrid.theory.rules import Rule
from r2hybrid.theory.ruleset import RuleSet
from r2hybrid.theory.text import Wording, name_text, number_text

_STYLE = """<style>
.r2-theory table { border-collapse: collapse; width: 100%; table-layout: auto; }
.r2-theory :is(th, td) { padding: .4em .6em; text-align: left !important; vertical-align: top; }
.r2-theory tr { border-bottom: 1px solid #8884; }
.r2-theory .figure { text-align: right !important; white-space: nowrap; font-variant-numeric: tabular-nums; }
.r2-theory span { display: inline-block; white-space: pre-wrap; overflow-wrap: anywhere; }
.r2-theory small { display: block; opacity: .7; }
</style>"""


def theory_html(theory: RuleSet) -> str:
    """A fragment that holds all that the printed text does."""
    wording, target, count = Wording(theory), name_text(theory.target.name), len(theory.rules)
    rows = [_row(wording, str(n), wording.conditions(rule.conditions), rule) for n, rule in enumerate(theory.rules, 1)]
    if theory.fallback:
        rows.append(_row(wording, "otherwise", ["no rule applies"], theory.fallback))
    notes = [*wording.definitions(), *wording.notes()]
    if stand_ins := wording.stand_ins():
        notes.append(f"A missing or unseen value counts as: {', '.join(stand_ins)}")
    verb = "add" if theory.combination == "sum" else f"{target} ="
    return "\n".join(
        [
            # The last two classes keep a notebook from typesetting names that hold dollar signs.
            f'<div class="r2-theory tex2jax_ignore mathjax_ignore">{_STYLE}',
            f"<p>{count} rule{'s' * (count != 1)} for {escape(target)}, size {theory.size}.",
            f"{wording.combination()}</p>",
            f"<table><thead><tr><th>Rule</th><th>IF</th><th>THEN {escape(verb)}</th>",
            '<th class="figure">Rows</th><th class="figure">MAD</th></tr></thead><tbody>',
            *rows,
            "</tbody></table>",
            *(f"<p>{escape(note)}</p>" for note in notes),
            "</div>",
        ]
    )


def _row(wording: Wording, label: str, conditions: list[str], rule: Rule) -> str:
    limits = ", ".join(map(wording.limit, rule.model.limits))
    formula = _unbroken(wording.model(rule.model)) + (f"<small>limits: {escape(limits)}</small>" if limits else "")
    return (
        f'<tr><th>{label}</th><td class="if">{_unbroken(conditions)}</td><td class="then">{formula}</td>'
        f'<td class="figure rows">{rule.coverage:,}</td>'
        f'<td class="figure mad">{number_text(float(f"{rule.mad:.4g}"))}</td></tr>'
    )


def _unbroken(pieces: Iterable[str]) -> str:
    """Lines break between the pieces, where they can."""
    return " ".join(f"<span>{escape(piece)}</span>" for piece in pieces)
