"""Work out a prediction from the printed theory alone, as a reader would. Names must be words, or be quoted."""

import calendar
import json
import math
import re
from itertools import pairwise

import pandas as pd

FUNCTIONS = {name: getattr(math, name) for name in ("sqrt", "exp", "log", "sin", "cos")}
WEEKDAYS = list(calendar.day_name)
_EPOCH = pd.Timestamp("1970-01-01")


def worked_by_hand(text, frame):
    sheet = _Sheet(text)
    return [sheet.predict(row) for row in frame.to_dict("records")]


def _days(date):
    return (pd.Timestamp(date) - _EPOCH) / pd.Timedelta(days=1)


def _word(name):
    """A quoted name or level as one word, so that patterns need not know quotes."""
    return name if re.fullmatch(r"[^\W\d]\w*", name) else f"q{name.encode().hex()}"


def _plain(text):
    """With dates, days and hours as numbers, and names as words."""
    text = text.replace("\\\n", "").replace("(missing)", "GAP")
    text = re.sub(r'"(?:[^"\\]|\\.)*"', lambda m: _word(json.loads(m[0])), text)
    text = re.sub(r"\d{4}-\d\d-\d\d( \d\d:[\d:.]*\d)?", lambda m: repr(_days(m[0])), text)
    text = re.sub(r"\b(\d\d):\d\d", lambda m: str(int(m[1])), text)
    months = "|".join(calendar.month_abbr[1:])
    text = re.sub(rf"\b\d+ ({months})\b", lambda m: str(pd.Timestamp(f"{m[0]} 2000").day_of_year), text)
    return re.sub(r"\b(weekday|day_of_year|hour)\((\w+)\)", r"\1__\2", text)


def _limits(text):
    limits = {}
    for name, *words in (limit.split() for limit in text.split(", ") if limit):
        low = words[1] if words[0] == "from" else words[0]
        limits[name] = (
            -math.inf if low in ("up", "unlimited") else float(low),
            float(words[-1]) if "to" in words else math.inf,
        )
    return limits


def _found(pattern, text):
    match = re.search(pattern, text, re.MULTILINE)
    return match[1] if match else ""


class _Sheet:
    def __init__(self, text):
        text = _plain(text)
        self.heading, *parts = re.split(r"\n\n(?=\S)", text)
        self.rules = [part for part in parts if re.match(r"(Rule \d+|Otherwise): ", part)]
        foot = "" if parts[-1] in self.rules else re.sub(r"\n +", " ", parts[-1])
        self.stand_ins = dict(re.findall(r"(\w+) = ([^,]+)", _found("counts as: (.*)", foot)))
        self.features = dict(re.findall(r"^(\w+) = (.*)", foot, re.MULTILINE))
        self.concepts = dict(re.findall(r"^(\w+) means (.*)", foot, re.MULTILINE))
        self.orders = {name: order.split(", ") for name, order in re.findall(r"(\w+) has the order (.*)", foot)}
        self.date_parts = set(re.findall(r"(weekday|day_of_year|hour)__(\w+)", text))
        self.limits = _limits(_found("within these limits: (.*)", foot))
        self.low, self.high = map(float, (_found(r"held between (.*)\.", foot) or "-inf and inf").split(" and "))

    def predict(self, row):
        self._read({_word(name): value for name, value in row.items()})
        values = []
        for rule in self.rules:
            flat = re.sub(r"\n {7}", " ", rule)
            conditions = _found("^  IF +(.*)", flat) or "always"
            if not values if conditions == "no rule applies" else self._all_hold(conditions):
                values.append((float(_found(r"MAD (\S+)", rule)), self._value(rule, flat)))
        if "adds its value" in self.heading:
            total = sum(value for _, value in values)
        elif "lowest MAD" in self.heading:
            total = min(values, key=lambda pair: pair[0])[1]
        else:
            votes = [1 / (mad + 1e-12) if "weighted" in self.heading else 1 for mad, _ in values]
            total = sum(vote * value for vote, (_, value) in zip(votes, values, strict=True)) / sum(votes)
        return min(max(total, self.low), self.high)

    def _read(self, row):
        self.row, self.missing = {}, set()
        for name in (name for name in self.stand_ins if name not in self.features):
            value = row[name]
            self._take(name, _days(value) if isinstance(value, pd.Timestamp) else value)
        for name, expression in self.features.items():
            try:
                value = eval(expression, FUNCTIONS.copy(), self.row)
            except (ArithmeticError, ValueError, TypeError):
                value = None
            self._take(name, None if isinstance(value, complex) or abs(value or 0) > 1e100 else value)
        for part, name in self.date_parts:
            date = _EPOCH + pd.Timedelta(microseconds=round(self.row[name] * 864e8))
            parts = {"weekday": date.day_name(), "day_of_year": date.replace(year=2000).day_of_year, "hour": date.hour}
            self.row[f"{part}__{name}"] = parts[part]
            self.orders[f"weekday__{name}"] = WEEKDAYS

    def _take(self, name, value):
        if pd.isna(value):
            self.missing.add(name)
            value = self.stand_ins[name]
            self.row[name] = value if value.isidentifier() else float(value)
        else:
            self.row[name] = _word(value) if isinstance(value, str) else float(value)

    def _all_hold(self, conditions):
        return all(map(self._holds, conditions.split(" AND ")))

    def _holds(self, condition):
        if match := re.fullmatch(r"(not )?(\w+)", condition):
            return condition == "always" or self._all_hold(self.concepts[match[2]]) != bool(match[1])
        if match := re.fullmatch(r"(\w+) is (not )?missing", condition):
            return (match[1] in self.missing) != bool(match[2])
        if match := re.fullmatch(r"(\w+) (not )?(?:is|=|in) \{?(.*?)\}?", condition):
            return self._is_among(match[1], match[3]) != bool(match[2])
        return eval(condition, {}, self.row)

    def _is_among(self, name, listed):
        value = self.row[name]
        place = self.orders[name].index if name in self.orders else float
        for item in re.split(", | or ", listed):
            first, _, last = item.partition(" to ")
            if str(value) == item or (last and value != "GAP" and place(first) <= place(value) <= place(last)):
                return True
        return False

    def _value(self, rule, flat):
        limits = self.limits | _limits(_found("^  limits: (.*)", flat))
        held = self.row | {name: min(max(self.row[name], low), high) for name, (low, high) in limits.items()}
        formula = _found(r"^  (?:THEN add|Also add|THEN \w+ =) (.*)", flat) or "0"
        total = eval(formula.replace("^", "**"), {}, held) + float(_found(r"baseline of (\S+?)[,.]?(?: |$)", rule) or 0)
        for block in rule.split("\n\n")[1:]:
            if "\n    adds" in block:
                total += self._curve(block)
            elif re.search(r"\(\d+\s+rows?\)", block):
                name, groups = block.split(maxsplit=1)
                rows = re.findall(r"(\S+) (.*?) \(\d+ rows?\)", " ".join(groups.split()))
                (amount,) = (amount for amount, levels in rows if self._is_among(name, levels))
                total += float(amount)
            else:
                total += self._slopes(block, held)
        return total

    def _slopes(self, block, held):
        total = 0.0
        pattern = r"(\w+) +(\S+) per ([\d.e+-]*) ?(?:days?|hours?)? ?(?:(?:above|after) (\S+))?"
        for name, amount, step, start in re.findall(pattern, block):
            total += float(amount) * (held[name] - float(start or 0)) / float(step or 1)
        for name, when_1, when_0 in re.findall(r"(\w+) +(\S+) when 1(?:, (\S+) when 0)?", block):
            share = min(max(self.row[name], 0), 1)
            total += share * float(when_1) + (1 - share) * float(when_0 or 0)
        return total

    def _curve(self, block):
        x, points = self.row[block.split()[0]], []
        for values, amounts in pairwise(line.split() for line in block.splitlines()):
            if amounts[0] == "adds":
                points += zip(map(float, values[1:]), map(float, amounts[1:]), strict=True)
        x = x if "before its first" in block else max(x, points[0][0])
        x = x if "after its last" in block else min(x, points[-1][0])
        segments = list(pairwise(points))
        (x0, y0), (x1, y1) = next((segment for segment in segments if x < segment[1][0]), segments[-1])
        return y0 + (y1 - y0) * (x - x0) / (x1 - x0)
