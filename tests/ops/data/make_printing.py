"""Writes printing.txt for tests/ops/print.cpp.

Each case is a line with the type, the rank, the shape and values that repeat to fill it, then NumPy's text, then "$".
"""

from pathlib import Path

import numpy as np

nan, inf = np.nan, np.inf
cases = [
    ("int8", (2, 3), [65, -128, 0, 7, 127, -1]),
    ("int8", (), [-5]),
    ("int8", (2, 0, 3), [0]),
    ("int8", (2, 2, 1, 2), range(8)),
    ("int8", (2, 40), range(-20, 20)),
    ("int8", (1001,), range(100)),
    ("int8", (7, 6, 24), range(13)),
    ("int8", (1, 1, 1, 1, 1, 1, 7, 150), range(11)),
    ("bool", (), [1]),
    ("bool", (2,), [1, 1]),
    ("bool", (2, 14), [1, 0, 0]),
    ("uint64", (1002,), [2**64 - 1, 0, 12]),
    ("float64", (12,), [1 / 3, -2.5, 100, -0.0, 0.999999999]),
    ("float64", (40, 40), [1e-300, -1 / 7, nan]),
    ("float16", (4,), [0.1, 1 / 3, 2**-6, 9.99]),
]
for dtype in ("float16", "float32", "float64"):
    lists = [[0, 0], [1, 1000], [0.5, 501], [1e-4], [9e-5], [1e6], [1e8], [0.1, 1e-7 / 3], [nan, inf], [1, -inf], [1.25, nan]]
    scalars = [0, 2, -1 / 3, 1e-4, 999, 1e3, 1e6, 1.5e15, 1e16, nan, -inf]
    cases += [(dtype, (len(values),), values) for values in lists] + [(dtype, (), [x]) for x in scalars]


def write(path, cases):
    with open(path, "w") as file, np.errstate(over="ignore"):
        for dtype, shape, values in cases:
            values = np.array(values, dtype)
            numbers = (x.hex() if isinstance(x, float) else int(x) for x in values.tolist())
            print(dtype, len(shape), *shape, *numbers, file=file)
            print(np.resize(values, shape), "$", sep="", file=file)


if __name__ == "__main__":
    write(Path(__file__).with_name("printing.txt"), cases)
