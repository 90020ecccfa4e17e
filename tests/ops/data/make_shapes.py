"""Writes shapes.npy: NumPy's results for tests/ops/shapes.cpp. Each is its key, its rank, its shape and its elements."""

from pathlib import Path

import numpy as np

a = np.arange(6).reshape(2, 3) ** 2 - 3
cube = (np.arange(24).reshape(2, 3, 4) * 7) % 11
v = np.array([4, 1, 7])

groups = {
    1: [
        np.squeeze(cube[:1, :, 1:2]),
        np.squeeze(cube[:1, :, 1:2], -1),
        np.expand_dims(a, (0, -2)),
        np.moveaxis(cube, 0, -1),
        np.moveaxis(cube, (0, 1), (2, 0)),
        np.swapaxes(cube, 0, -1),
        np.diagonal(a),
        np.diagonal(a, 2),
        np.diagonal(a, -5),
        np.diagonal(cube, -1, 2, 0),
        np.ravel(a.T),
        np.diagonal(a + v, 1),
    ],
    2: [*np.split(cube, 2, -1), *np.split(cube, [1, -1, 1, 9], 2), *np.split(a + v, [1], 1)],
    3: [np.triu(cube), np.triu(cube, 2), np.triu(cube, -1), np.tril(cube, -1), np.tril(cube, 1), np.tril(v)],
    4: [*np.meshgrid(v, np.arange(2)), *np.meshgrid(v, a[:, 0], v, indexing="ij")],
    5: [
        np.tile(a, 2),
        np.tile(a, (2, 1, 2)),
        np.tile(a, (0, 2)),
        np.tile(a + v, (2, 1)),
        np.repeat(a, 2, 0),
        np.repeat(a, 2, -1),
        np.repeat(a.T, 2),
        np.repeat(v[1], 3),
        np.tile(np.arange(3), 2) + np.repeat(v, 2),
    ],
    6: [
        np.roll(a, 1),
        np.roll(a.T, -2),
        np.roll(a, -7, 1),
        np.roll(cube, (1, 2), (0, 2)),
        np.roll(cube, 1, (1, 2, 2)),
        np.roll(a + v, 1, 0),
    ],
    7: [
        np.pad(a, 1),
        np.pad(a, (2, 1), constant_values=-9),
        np.pad(a, ((1,), (2,))),
        np.pad(a[:0], ((1, 0), (0, 1))),
        *(np.pad(a, ((3, 0), (8, 15)), mode) for mode in ("edge", "reflect", "symmetric", "wrap")),
        np.pad(a + v, ((0, 1),), "reflect"),
    ],
    8: [
        np.concatenate([a, a]),
        np.concatenate([a, a[:, :0], a[:, 1:], a + v], -1),
        np.concatenate([v > 2, v, np.arange(2)]),
        np.stack([a, a + v], 1),
        np.stack([a, a, a], -1),
        np.stack([v[2], v[0]]),
    ],
    9: [np.diff(cube), np.diff(cube, 0), np.diff(cube, 3), np.diff(cube, 2, 1), np.diff(cube, 5, 0), np.diff(a > 0)],
}

records = [[key, x.ndim, *x.shape, *x.ravel()] for key, group in groups.items() for x in group]
np.save(Path(__file__).with_name("shapes.npy"), np.concatenate(records).astype(np.int8))
