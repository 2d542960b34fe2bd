"""Background knowledge at work: learn a pendulum's period from 100 noisy rows, with and without pendulum.pl."""

from pathlib import Path

import numpy as np
import pandas as pd

from r2hybrid import AdditiveR2Regressor, R2Regressor

BACKGROUND = Path(__file__).with_suffix(".pl")
RANGES = {"length": (0.1, 5), "gravity": (1.6, 25), "mass": (0.1, 10), "temperature": (250, 320), "pressure": (0.5, 2)}


def pendulums(n, rng):
    X = pd.DataFrame({name: rng.uniform(low, high, n) for name, (low, high) in RANGES.items()})
    return X, (2 * np.pi * np.sqrt(X.length / X.gravity)).rename("period")


def errors(learner, seeds):
    """The RMSE against the true law, without the file and with it: means over the seeds."""
    results = []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        (X, law), (new, truth) = pendulums(100, rng), pendulums(2000, rng)
        y = law + rng.normal(0, 0.2, len(law))
        models = [learner(background=background).fit(X, y) for background in (None, BACKGROUND)]
        results.append([np.sqrt(np.mean((model.predict(new) - truth) ** 2)) for model in models])
    return *np.mean(results, axis=0), models[1]


if __name__ == "__main__":
    for learner in (AdditiveR2Regressor, R2Regressor):
        plain, informed, model = errors(learner, range(20))
        print(f"{learner.__name__}: RMSE {plain:.3f} without the file, {informed:.3f} with it\n{model.theory_}\n")
