"""The course data. The notebook's set-up cell shows this code."""

import numpy as np


def make_orders(n, n_noise, seed):
    rng = np.random.default_rng(seed)
    signals = rng.normal(size=(n, 2))
    late_probability = 1 / (1 + np.exp(-(0.7 * signals[:, 0] - 0.5 * signals[:, 1])))
    y = rng.binomial(1, late_probability)
    X = np.column_stack([signals, rng.normal(size=(n, n_noise))])
    names = ["signal_0", "signal_1"] + [f"noise_{j}" for j in range(n_noise)]
    return X, y, names
