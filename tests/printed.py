"""Work out a prediction from the printed rules alone, as a reader would. For plain names only."""

import re

import pandas as pd


def _clamped(value, limit):
    low = re.fullmatch(r"from (\S+)|(\S+) to \S+", limit)
    high = re.search(r"to (\S+)", limit)
    if low and low[2] != "up":
        value = max(value, float(low[1] or low[2]))
    return min(value, float(high[1])) if high else value


def _holds(conditions, row, missing):
    text = re.sub(r"(\w+) is (not )?missing", lambda m: str((m[1] in missing) != bool(m[2])), conditions)
    text = re.sub(r"(\w+) = (\w+)", r"\1 in {\2}", text)
    text = re.sub(r"\{(.*?)\}", lambda m: repr(m[1].split(", ")), text)
    return eval(text.replace("AND", "and").replace("always", "True"), {}, row)


def worked_by_hand(text, frame):
    flat = re.sub(r"\n {2}(?!IF|THEN|limits)\s*", " ", text)
    rules = re.findall(
        r"Rule \d+: \d+ rows, MAD (\S+)\n  IF +(.*)\n  THEN (?:add|\w+ =) (.*)(?:\n  limits: (.*))?", flat
    )
    stand_ins = dict(re.findall(r"(\w+) = ([^,\s]+)", flat.split("counts as:")[-1]))
    low, high = map(float, re.search(r"held between (\S+) and (\S+)\.", flat).groups())
    predictions = []
    for row in frame.to_dict("records"):
        missing = {name for name in stand_ins if pd.isna(row[name])}
        row |= {name: float(stand_ins[name]) for name in missing}
        values = []
        for mad, conditions, formula, limits in rules:
            if _holds(conditions, row, missing):
                held = {name: _clamped(row[name], limit) for name, limit in re.findall(r"(\w+) ([^,]+)", limits)}
                values.append((float(mad), eval(formula.replace("^", "**"), {}, row | held)))
        total = sum(value for _, value in values) if "adds its value" in text else min(values)[1]
        predictions.append(min(max(total, low), high))
    return predictions
