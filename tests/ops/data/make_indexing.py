#!/usr/bin/env python3
"""Writes the indexing_*.npy files beside it, which hold NumPy's results for ../indexing.cpp."""

from pathlib import Path

import numpy as np


def save(name, array):
    np.save(Path(__file__).parent / f"indexing_{name}.npy", np.asarray(array).astype(np.int16))


def added_at(target, key, values):
    target = target.copy()
    np.add.at(target, key, values)
    return target


random = np.random.default_rng(1)
x = random.integers(-9, 10, (3, 5, 4))
indices = random.integers(-5, 5, (2, 3))
lines = random.integers(-5, 5, (1, 7, 4))
planes, _, columns = np.indices((3, 1, 4), sparse=True)

save("x", x)
save("indices", indices)
save("lines", lines)
save("take", np.take(x, indices, 1))
save("modes", [np.take(x, indices * 3, 1, mode=mode) for mode in ("clip", "wrap")])
save("take_along_axis", np.take_along_axis(x, lines, 1))
save("compress", np.compress([0, 1, 1, 0], x, 1))
save("argwhere", np.argwhere(x > 3))
save("add_at", [added_at(x, (slice(None), indices), x[0, 0]), added_at(x, (planes, lines, columns), lines)])
save("bincount", [np.bincount(abs(x).ravel(), weights, 12) for weights in (None, x.ravel())])
save("repeat", np.repeat(x, [2, 0, 0, 3, 1], 1))
