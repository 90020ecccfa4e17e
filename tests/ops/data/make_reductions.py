"""Writes the expected values of tests/ops/reduce.cpp beside this script."""

import warnings
from pathlib import Path

import numpy as np


def save(name, array, dtype=np.float64):
    np.save(Path(__file__).parent / f"reductions_{name}.npy", np.asarray(array, dtype))


warnings.simplefilter("ignore")
random = np.random.default_rng(5)
x = (random.integers(-6, 7, (3, 7, 4)) / 4).astype(np.float32)
x[0, 2, 1] = x[1, 0, 3] = x[1, 6, 3] = np.nan
x[2, :, 0] = np.nan
x[2, 3, 1] = np.inf
x[0, :, 2] = 0
x[1, :, 1] = -np.inf
save("input", x, np.float32)

x = x.astype(np.float64)
rows = np.moveaxis(x, 1, -1).reshape(-1, 7)


def nan_position(function):
    """-1 marks a row of NaN alone, for which NumPy raises an error."""
    return np.reshape([-1 if np.isnan(row).all() else function(row) for row in rows], (3, 4))


save("plain", [f(x, 1) for f in (np.sum, np.prod, np.mean, np.min, np.max, np.argmin, np.argmax, np.any, np.all,
                                 np.count_nonzero, np.var)] + [np.std(x, 1, ddof=1)])
save("nan", [f(x, 1) for f in (np.nansum, np.nanprod, np.nanmean, np.nanmin, np.nanmax, np.nanvar)]
     + [np.nanstd(x, 1, ddof=1), nan_position(np.nanargmin), nan_position(np.nanargmax)])
save("scans", [f(x, 1) for f in (np.cumsum, np.cumprod, np.nancumsum, np.nancumprod)])

logits = random.normal(0, 3, (5, 300)).astype(np.float32)
save("logits", logits, np.float32)
z = logits.astype(np.float64)
e = np.exp(z - z.max(-1, keepdims=True))
save("normalised", [e / e.sum(-1, keepdims=True), (z - z.mean(-1, keepdims=True)) / np.sqrt(z.var(-1, keepdims=True) + 1e-5)],
     np.float32)
