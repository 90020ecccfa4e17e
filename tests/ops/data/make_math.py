"""Writes the fixtures of tests/ops/math.cpp. Each has its arguments in the first rows, and then a row for each result."""

import math
import pathlib

import numpy as np

np.seterr(all="ignore")


def save(name, rows, dtype):
    np.save(pathlib.Path(__file__).parent / f"math_{name}.npy", np.array(rows, dtype))


def pairs(values, dtype):
    return [grid.ravel() for grid in np.meshgrid(np.array(values, dtype), np.array(values, dtype))]


def both_signs(values):
    return values + [-value for value in values]


# Arguments are floats, and results doubles, so that one file serves both types.
x = np.float32(both_signs([0, 1e-40, 1e-10, 0.3, 0.5, 0.99, 1, 1.5, 3, 9.5, 27, 88.5, 90, 1e3, 1e10, 3e38, np.inf]) + [np.nan])
x = x.astype(np.float64)
names = "exp exp2 expm1 log log2 log10 log1p cbrt sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh arccosh arctanh"
save("unary", [x, x] + [getattr(np, name)(x) for name in names.split()] + [list(map(f, x)) for f in (math.erf, math.erfc)], "f8")

x, y = (side.astype(np.float64) for side in pairs(both_signs([0, 0.5, 1, 2, 3, 1e30, np.inf]) + [np.nan], np.float32))
save("binary", [x, y] + [f(x, y) for f in (np.arctan2, np.hypot, np.power, np.logaddexp, np.logaddexp2)], "f8")

x = np.float32(both_signs([0, 0.3, 0.5, 1.5, 2.5, 2.675, 180, 1250, 8388607.5, 1e30, np.inf]) + [np.nan])
exact = (np.floor, np.ceil, np.trunc, np.round, np.rint, np.sign, np.signbit, np.square, np.reciprocal, np.deg2rad, np.rad2deg)
tests = (np.isnan, np.isinf, np.isposinf, np.isneginf, np.isfinite)
rest = [np.round(x, 2), np.round(x, -2), np.clip(x, -1, 2), np.nan_to_num(x), np.nan_to_num(x, nan=7, posinf=np.inf, neginf=-9)]
save("exact", [x] + [f(x) for f in exact + tests] + rest, "f4")

x, y = pairs([0, -0.0, 1e-9, 1, 1.000005, 1.1, -3, 1e10, np.inf, -np.inf, np.nan], np.float32)
rest = [np.fmin(x, y) + 0, np.fmax(x, y) + 0, np.isclose(x, y), np.isclose(x, y, rtol=0.095, atol=0, equal_nan=True)]
save("pairs", [x, y] + [f(x, y) for f in (np.copysign, np.heaviside, np.fmod, np.logical_xor)] + rest, "f4")

x, y = pairs([0, 1, -1, 2, 3, -6, 15, 25, 250, -350, 17711, 28657, 32767, -32768], np.int16)
rest = [np.power(x, np.maximum(y, 0)), np.bitwise_count(x), np.sign(x), np.square(x), np.round(x // 2, -1), np.round(x // 2, -2)]
save("integers", [x, y, np.gcd(x, y), np.lcm(x, y)] + rest, "i2")
