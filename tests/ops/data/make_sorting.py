"""Writes the expected values of tests/ops/sort.cpp beside this script."""

from pathlib import Path

import numpy as np


def save(name, array):
    np.save(Path(__file__).parent / f"sorting_{name}.npy", np.asarray(array, np.float32))


random = np.random.default_rng(3)
x = (random.integers(-12, 13, (4, 7, 10)) / 4).astype(np.float32)
x.flat[random.choice(x.size, 24, replace=False)] = np.repeat([np.nan, -np.nan, -0.0, np.inf, -np.inf, 1e-30], 4)
save("input", x)
save("sort", [np.sort(x, axis, kind="stable") for axis in range(3)])
save("argsort", [np.argsort(x, axis, kind="stable") for axis in range(3)])
with np.errstate(invalid="ignore"):
    save("median", np.median(x, -1))
    save("nanmedian", np.nanmedian(x, (0, 2)))
save("searchsorted", [np.searchsorted(np.sort(x[:2], None), x, side) for side in ("left", "right")])
