"""gray_scott.py FIRST STEPS LAST: fails unless NumPy, going on from FIRST as examples/gray_scott.hpp does, gets LAST."""

import sys

import numpy as np

FEED, DECAY = np.float32(0.037), np.float32(0.06)


def laplacian(x):
    return np.roll(x, 1, 0) + np.roll(x, -1, 0) + np.roll(x, 1, 1) + np.roll(x, -1, 1) - 4 * x


v = np.load(sys.argv[1])
u = 1 - 2 * v
for _ in range(int(sys.argv[2])):
    reaction = u * v * v
    u, v = u + 0.2 * laplacian(u) - reaction + FEED * (1 - u), v + 0.1 * laplacian(v) + reaction - (FEED + DECAY) * v

assert v.max() > 0.1, "the pattern has died out"
np.testing.assert_array_equal(np.load(sys.argv[3]), v)
print("NumPy gives the same values")
