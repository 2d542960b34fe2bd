"""A theory as an HTML table, for a notebook or a report."""

from collections.abc import Iterable, Iterator
from html import escape

from r2hybrid.theory.rules import Rule
from r2hybrid.theory.ruleset import RuleSet
from r2hybrid.theory.text import name_text
from r2hybrid.theory.wording import EXCEPTIONS, EffectText, Wording

_STYLE = """<style>
.r2-theory table { border-collapse: collapse; width: 100%; table-layout: auto; }
.r2-theory :is(th, td) { padding: .4em .6em; text-align: left !important; vertical-align: top; }
.r2-theory tr { border-bottom: 1px solid #8884; }
.r2-theory .figure { text-align: right !important; white-space: nowrap; font-variant-numeric: tabular-nums; }
.r2-theory span { display: inline-block; white-space: pre-wrap; overflow-wrap: anywhere; }
.r2-theory .point { margin: 0 .9em .3em 0; }
.r2-theory .groups { display: grid; grid-template-columns: max-content 1fr; column-gap: .9em; }
.r2-theory small { display: block; opacity: .7; }
</style>"""


def theory_html(theory: RuleSet, full: bool = False) -> str:
    """A fragment that holds all that the printed text does."""
    wording = Wording(theory, full)
    has_baseline = wording.tariff.has_baseline
    rules = list(enumerate(theory.rules, 1))[has_baseline:]
    rows = [_row(wording, str(number), wording.conditions(rule.conditions), rule) for number, rule in rules]
    if theory.fallback:
        rows.append(_row(wording, "otherwise", ["no rule applies"], theory.fallback))
    # The last two classes keep a notebook from typesetting names that hold dollar signs.
    lines = [f'<div class="r2-theory tex2jax_ignore mathjax_ignore">{_STYLE}', _paragraph(wording.heading())]
    if has_baseline:
        lines += _first_rule(wording, theory.rules[0])
    if rows:
        verb = "add" if theory.combination == "sum" else f"{name_text(theory.target.name)} ="
        lines += [_paragraph(EXCEPTIONS)] * has_baseline
        lines.append(f'<table class="rules"><thead><tr><th>Rule</th><th>IF</th><th>THEN {escape(verb)}</th>')
        lines.append('<th class="figure">Rows</th><th class="figure">MAD</th></tr></thead><tbody>')
        lines += [*rows, "</tbody></table>"]
    return "\n".join([*lines, *map(_paragraph, wording.foot()), "</div>"])


def _first_rule(wording: Wording, rule: Rule) -> Iterator[str]:
    tariff = wording.tariff
    yield _paragraph(f"{wording.title('Rule 1', rule)}. {wording.start()}")
    if tariff.entries:
        yield '<table class="effects"><tbody>'
        for effect in map(wording.effect, tariff.entries):
            yield f"<tr><th>{escape(effect.name)}</th><td>{_effect(effect)}</td></tr>"
        yield "</tbody></table>"
    formula = f"Also add {_unbroken(wording.terms(tariff.other_terms))}" if tariff.other_terms else ""
    if rest := formula + _limits(wording, rule):
        yield f"<p>{rest}</p>"


def _effect(effect: EffectText) -> str:
    if effect.groups:
        cells = (f'<b class="figure">{amount}</b> <span>{escape(levels)}</span>' for amount, levels in effect.groups)
        return f'<div class="groups">{" ".join(cells)}</div>'
    points = (f'<span class="point figure">{value}<br><b>{amount}</b></span>' for value, amount in effect.points)
    return " ".join([*points, escape(effect.phrase)])


def _row(wording: Wording, label: str, conditions: list[str], rule: Rule) -> str:
    formula = _unbroken(wording.model(rule.model)) + _limits(wording, rule)
    return (
        f'<tr><th>{label}</th><td class="if">{_unbroken(conditions)}</td><td class="then">{formula}</td>'
        f'<td class="figure rows">{rule.coverage:,}</td><td class="figure mad">{wording.mad(rule)}</td></tr>'
    )


def _limits(wording: Wording, rule: Rule) -> str:
    limits = wording.own_limits(rule)
    return f"<small>limits: {escape(limits)}</small>" if limits else ""


def _paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def _unbroken(pieces: Iterable[str]) -> str:
    """Lines break between the pieces, where they can."""
    return " ".join(f"<span>{escape(piece)}</span>" for piece in pieces)
