#!/usr/bin/env python3
"""Writes NumPy's results for products.cpp, in its order: each as its rank, its shape and its elements."""

from pathlib import Path

import numpy as np


def sixteenths(shape, seed):
    i = np.arange(np.prod(shape, dtype=int)).reshape(shape) + 17 * seed
    return ((7 * i * i + 13 * i) % 1009 % 31 - 15) / 16


def pair(a, b):
    return sixteenths(a, 0), sixteenths(b, 1)


MATMUL = [((3,), (3,)), ((2, 3), (3,)), ((3,), (2, 3, 4)), ((2, 1, 3, 4), (3, 4, 2)), ((2, 0), (0, 3)), ((0, 2, 3), (3, 2))]
DOT = [((), (2, 3)), ((2, 3), ()), ((5,), (5,)), ((2, 3, 4), (4,)), ((4,), (2, 4, 3)), ((2, 3, 4), (2, 4, 3))]
TENSORDOT = [
    ((2, 3, 4), (3, 4, 2), 2),
    ((2, 3), (2,), 0),
    ((2, 3, 4), (4, 2), 1),
    ((3, 4, 2), (4, 3, 2), ([1, 0], [0, 1])),
    ((3, 2), (4, 2, 3), (0, -1)),
]
EINSUM = [
    ("ii", (3, 3)),
    ("ii->i", (3, 3)),
    ("ba", (2, 3)),
    ("aB", (2, 3)),
    ("...ii -> ...i", (2, 3, 3)),
    ("i...->...", (3, 2, 2)),
    ("iji->", (2, 3, 2)),
    ("", ()),
    ("ij,jk", (2, 3), (3, 4)),
    ("i,i", (5,), (5,)),
    ("i,j", (2,), (3,)),
    (",ij", (), (2, 3)),
    ("bij, bjk -> bki", (2, 3, 4), (2, 4, 2)),
    ("...ij,...jk", (2, 1, 2, 3), (3, 3, 2)),
    ("i...j,j...->i...", (2, 3, 2, 4), (4, 1)),
    ("ij,ij->i", (2, 1), (2, 3)),
    ("ij,jk->ik", (2, 0), (0, 3)),
    ("ij,jk,kl", (2, 3), (3, 4), (4, 2)),
    ("bn,anm,bm->ba", (2, 3), (2, 3, 4), (2, 4)),
]

results = [np.matmul(*pair(a, b)) for a, b in MATMUL]
results += [np.dot(*pair(a, b)) for a, b in DOT]
results += [np.tensordot(*pair(a, b), axes) for a, b, axes in TENSORDOT]
results += [np.outer(*pair((2, 2), (3,)))]
results += [np.einsum(text, *[sixteenths(shape, i) for i, shape in enumerate(shapes)]) for text, *shapes in EINSUM]
joined = np.concatenate([[result.ndim, *result.shape, *result.ravel()] for result in results])
np.save(Path(__file__).parent / "products.npy", joined.astype(np.float32))
