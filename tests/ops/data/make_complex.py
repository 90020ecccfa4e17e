"""Writes the complex_* files for tests/ops/complex.cpp."""

from pathlib import Path

import numpy as np

folder = Path(__file__).parent
np.seterr(all="ignore")
nan, inf = np.nan, np.inf

# Both sides of every branch cut, the poles, special values, and parts near the ends of the range.
parts = [0.0, -0.0, 1e-20, 0.5, 1, -1, -2.5, 89, -3e38, inf, nan]
z = np.array([complex(x, y) for x in parts for y in parts], np.complex64)
functions = [np.exp, np.log, np.sqrt, np.sin, np.cosh, np.tanh, np.arcsin, np.arccosh, np.arctan, np.sign]
exact = z.astype(np.complex128)
np.save(folder / "complex_functions.npy", np.array([z] + [f(exact) for f in functions], np.complex64))

# Each case is a line with the rank, the shape and the parts of each element, then NumPy's text, then "$".
arrays = [
    [1 + 2j, -10.5 - 0.25j, 3j],
    [[complex(nan, 1), complex(2, -inf)], [complex(-0.0, -0.0), complex(0, nan)]],
    np.arange(9) * (1e-5 + 1j / 3),
    1.5 - 2j,
    2j,
    complex(-0.0, 1e20),
    complex(nan, nan),
]
with open(folder / "complex_printing.txt", "w") as file:
    for array in (np.array(values, np.complex64) for values in arrays):
        print(array.ndim, *array.shape, *array.reshape(-1).view(np.float32), file=file)
        print(array, "$", sep="\n", file=file)
