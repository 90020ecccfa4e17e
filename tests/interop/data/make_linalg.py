"""Writes linalg_*.npy beside itself, with NumPy 2.3 or later.

Each file is a run of cases. A case is its arguments and then NumPy's results, each as its rank, extents and elements.
"""

from pathlib import Path

import numpy as np
from numpy import linalg

random = np.random.default_rng(1)


def noise(*shape):
    return random.integers(-99, 100, shape) / 16


def definite(*shape):
    a = noise(*shape)
    return a @ a.mT + np.eye(shape[-1])


def lopsided(a, upper):
    """Spoils the triangle that must not be read."""
    return a + (np.tril(noise(*a.shape), -1) if upper else np.triu(noise(*a.shape), 1))


def save(name, cases):
    arrays = [np.asarray(array, np.float64) for case in cases for array in case]
    flat = np.concatenate([np.r_[array.ndim, array.shape, array.ravel()] for array in arrays])
    np.save(Path(__file__).with_name(f"linalg_{name}.npy"), flat)


squares = [(1, 1), (4, 4), (2, 3, 3, 3), (18, 18), (0, 0), (2, 0, 0), (0, 3, 3)]
oblongs = [(1, 1), (4, 4), (5, 3), (3, 5), (1, 4), (4, 1), (2, 2, 4, 3), (19, 17), (0, 3), (3, 0), (0, 3, 2)]

matrices = [noise(*shape) for shape in squares] + [np.eye(3)[[1, 0, 2]], np.diag([1e-30, 1, 1e30])]
save("inv", [(a, linalg.inv(a), linalg.det(a)) for a in matrices])

systems = [((3, 3), (3,)), ((3, 3), (3, 2)), ((3, 3, 3), (3,)), ((3, 3, 3), (3, 3)), ((3, 3), (2, 3, 1)),
           ((2, 1, 4, 4), (3, 4, 2)), ((18, 18), (18, 2)), ((0, 0), (0,)), ((3, 3), (3, 0)), ((0, 2, 2), (2,))]
save("solve", [(a, b, linalg.solve(a, b)) for a, b in [(noise(*p), noise(*q)) for p, q in systems]])

triangles = [(lopsided(definite(*shape), upper), upper) for shape in squares for upper in (False, True)]
save("symmetric", [(a, upper, linalg.cholesky(a, upper=upper), *linalg.eigh(a, "U" if upper else "L"))
                   for a, upper in triangles])

matrices = [noise(*shape) for shape in oblongs] + [noise(4, 3) * 1e200, noise(4, 3) * 1e-200]
save("qr", [(a, *linalg.qr(a), *linalg.qr(a, "complete")) for a in matrices + [np.zeros((3, 2)), np.eye(3)]])
save("svd", [(a, *linalg.svd(a, full_matrices=False)) for a in matrices])

fits = [(noise(*p), noise(*q), None) for p, q in [((6, 3), (6,)), ((6, 3), (6, 2)), ((3, 3), (3,)), ((2, 5), (2, 2)),
                                                  ((20, 17), (20,)), ((0, 2), (0,)), ((3, 0), (3,)), ((4, 2), (4, 0))]]
fits += [(noise(6, 2) @ noise(2, 4), noise(6), None), (np.zeros((3, 2)), noise(3), None)]
fits += [(noise(6, 3) * [1, 1, 1e-3], noise(6), rcond) for rcond in (1e-2, 1e-6, -1, 0)]
save("lstsq", [(a, b, [] if rcond is None else [rcond], *linalg.lstsq(a, b, rcond)) for a, b, rcond in fits])

# An order is a list: empty for None, of one number, or of the letters of a name. Axes are empty for None.
numbers = [1, -1, 2, -2, np.inf, -np.inf]
vector, matrix, block = np.r_[noise(4), 0], noise(3, 4), noise(2, 3, 2)
norms = [(x, None, None) for x in (vector, matrix, block, noise(), noise(0))]
norms += [(x, order, axes) for x, axes in [(vector, None), (block, (1,))] for order in numbers + [None, 0, 3, 0.5]]
norms += [(x, order, axes) for x, axes in [(matrix, None), (block, (1, 2)), (block, (-2, 0))]
          for order in numbers + [None, "fro", "nuc"]]
norms += [(noise(*shape), order, None) for shape in [(0,), (0, 2)] for order in (1, 2, np.inf)]
with np.errstate(divide="ignore"):
    save("norm", [(x, [] if order is None else list(order.encode()) if isinstance(order, str) else [order], axes or [],
                   linalg.norm(x, order, axes), linalg.norm(x, order, axes, True).shape) for x, order, axes in norms])
