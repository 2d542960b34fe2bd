"""Write tables that are unlike the public ones into a folder, for benchmark.py.

They have a hundred rows, a hundred nearly collinear columns, categories with dozens of levels, or long-tailed prices.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1


def smooth(rng: np.random.Generator, rows: int) -> pd.DataFrame:
    X, y = make_friedman1(rows, noise=1, random_state=rng.integers(2**31))
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def dense(rng: np.random.Generator, rows: int) -> pd.DataFrame:
    X = rng.normal(size=(rows, 15)) + rng.normal(size=(rows, 1))
    return pd.DataFrame(X).add_prefix("x").assign(y=X @ rng.normal(0, 0.4, 15) + rng.normal(0, 1.5, rows))


def spectra(rng: np.random.Generator, rows: int) -> pd.DataFrame:
    """Six overlapping peaks, under scatter, a shifting baseline and noise. The target follows one of them."""
    waves, amounts = np.linspace(0, 1, 100), rng.random((rows, 6))
    peaks = np.exp(-((waves - rng.random((6, 1))) ** 2) / (2 * rng.uniform(0.05, 0.2, (6, 1)) ** 2))
    X = amounts @ peaks * rng.lognormal(0, 0.05, (rows, 1)) + rng.normal(size=(rows, 1))
    X += rng.normal(0, 10 ** rng.uniform(-3, -1), X.shape)
    return pd.DataFrame(X).add_prefix("w").assign(y=30 * amounts[:, 0] + rng.normal(0, 0.5, rows))


def levels(rng: np.random.Generator, rows: int) -> pd.DataFrame:
    (shop, brand, useless), x = rng.integers(0, [[60], [25], [40]], (3, rows)), rng.normal(size=(rows, 4))
    y = rng.normal(0, 2, 60)[shop] + rng.normal(size=25)[brand] * (1 + x[:, 0] / 2) + 2 * x[:, 1]
    names = "level" + pd.DataFrame({"shop": shop, "brand": brand, "useless": useless}).astype(str)
    return pd.DataFrame(x).add_prefix("x").join(names).assign(y=y + rng.normal(size=rows))


def prices(rng: np.random.Generator, rows: int) -> pd.DataFrame:
    area, age, zone = rng.lognormal(4.5, 0.5, rows), rng.uniform(0, 80, rows), rng.integers(0, 12, rows)
    price = 1000 * area**1.1 * np.exp(-age / 100 + rng.normal(0, 0.5, 12)[zone] + rng.normal(0, 0.25, rows))
    return pd.DataFrame({"area": area, "age": age, "zone": [f"z{code}" for code in zone], "price": price})


SIZES = {smooth: (100, 125), dense: (100, 125), spectra: (120, 250, 500), levels: (600, 2500), prices: (300, 2500)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder, rng = parser.parse_args().folder, np.random.default_rng(1995)
    folder.mkdir(parents=True, exist_ok=True)
    for generate, sizes in SIZES.items():
        for rows in sizes:
            generate(rng, rows).to_csv(folder / f"{generate.__name__}_{rows}.csv", index=False)
