"""A theory as lines of text: for a sum, its baseline, then its effects as small tables, then its exceptions."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from r2hybrid.theory.rules import Rule
from r2hybrid.theory.ruleset import RuleSet
from r2hybrid.theory.text import name_text
from r2hybrid.theory.wording import EXCEPTIONS, EffectText, Wording

_WIDTH = 100
_MOST_WIDTH = 120
"""A name that would carry its line beyond this is broken, with a backslash where it goes on."""
_MOST_PADDING = 40
_WORD = r'(?:"(?:[^"\\]|\\.)*"|\S)+'
"""A blank inside quotes belongs to a name."""


def theory_text(theory: RuleSet, full: bool = False) -> str:
    wording = Wording(theory, full)
    blocks = [_wrapped("", [wording.heading()], 2, _MOST_WIDTH)]
    for number, rule in enumerate(theory.rules, 1):
        if number == 1 and wording.tariff.has_baseline:
            blocks += _first_rule(wording, rule)
            blocks += [[EXCEPTIONS]] if len(theory.rules) > 1 else []
        else:
            blocks.append(_rule(wording, theory, f"Rule {number}", rule, wording.conditions(rule.conditions)))
    if theory.fallback:
        blocks.append(_rule(wording, theory, "Otherwise", theory.fallback, ["no rule applies"]))
    blocks.append([line for note in wording.foot() for line in _wrapped("", [note], 2)])
    return "\n\n".join("\n".join(map(_broken, block)) for block in blocks if block)


def _first_rule(wording: Wording, rule: Rule) -> Iterator[list[str]]:
    tariff = wording.tariff
    yield [wording.title("Rule 1", rule), f"  {wording.start()}"]
    for is_table, group in groupby(map(wording.effect, tariff.entries), lambda text: bool(text.points or text.groups)):
        if is_table:
            yield from (_curve(effect) if effect.points else _table(effect) for effect in group)
        else:
            yield _slopes(list(group))
    formula = _wrapped("  Also add", wording.terms(tariff.other_terms)) if tariff.other_terms else []
    yield formula + _limits(wording, rule)


def _slopes(effects: list[EffectText]) -> list[str]:
    width = min(max(len(effect.name) for effect in effects), _MOST_PADDING)
    return [f"  {effect.name:{width}}  {effect.phrase}" for effect in effects]


def _curve(effect: EffectText) -> list[str]:
    """A row of values over a row of amounts, and further pairs of rows if the line is full."""
    stands_alone = len(effect.name) > _MOST_PADDING
    lines = [f"  {effect.name}"] * stands_alone
    further = "  at"
    first = further if stands_alone else effect.name
    width = max(len(first), len("  adds"))
    values, amounts = f"  {first:{width}}", f"  {'  adds':{width}}"
    for value, amount in effect.points:
        cell = 2 + max(len(value), len(amount))
        if len(values) + cell > _WIDTH:
            lines += [values, amounts]
            values, amounts = f"  {further:{width}}", f"  {'  adds':{width}}"
        values += value.rjust(cell)
        amounts += amount.rjust(cell)
    return [*lines, values, amounts] + [f"    ({effect.phrase})"] * bool(effect.phrase)


def _table(effect: EffectText) -> list[str]:
    width = max(len(amount) for amount, _ in effect.groups)
    lines = [f"  {effect.name}"]
    for amount, levels in effect.groups:
        lines += _wrapped(f"    {amount:>{width}} ", [levels], width + 6)
    return lines


def _rule(wording: Wording, theory: RuleSet, title: str, rule: Rule, conditions: list[str]) -> list[str]:
    verb = "add" if theory.combination == "sum" else f"{name_text(theory.target.name)} ="
    return [
        wording.title(title, rule),
        *_wrapped("  IF  ", conditions),
        *_wrapped(f"  THEN {verb}", wording.model(rule.model)),
        *_limits(wording, rule),
    ]


def _limits(wording: Wording, rule: Rule) -> list[str]:
    limits = wording.own_limits(rule)
    return _wrapped("  limits:", [limits]) if limits else []


def _wrapped(lead: str, pieces: Iterable[str], indent: int = 7, width: int = _WIDTH) -> list[str]:
    """Lines break between pieces. A piece that is too long for a line breaks at its commas, or else at its blanks."""
    room = width - max(indent, len(lead) + 1)
    first, *others = (part for piece in pieces for part in _parts(piece, room))
    lines = [f"{lead} {first}" if lead else first]
    for part in others:
        if len(lines[-1]) + len(part) < width:
            lines[-1] += f" {part}"
        else:
            lines.append(" " * indent + part)
    return lines


def _parts(piece: str, room: int) -> Iterator[str]:
    if len(piece) <= room:
        yield piece
        return
    words = re.findall(_WORD, piece)
    start = 0
    for end, word in enumerate(words, 1):
        if word.endswith((",", ":")) or end == len(words):
            clause = " ".join(words[start:end])
            yield from [clause] if len(clause) <= room else words[start:end]
            start = end


def _broken(line: str) -> str:
    if len(line) <= _MOST_WIDTH:
        return line
    step = _MOST_WIDTH - 1
    return "\\\n".join(line[start : start + step] for start in range(0, len(line), step))
