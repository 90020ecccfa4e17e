"""Writes include/weft/cpu/simd/math/constants.hpp. Needs mpmath and clang-format-19.

Each polynomial is a weighted least-squares fit at Chebyshev nodes, which comes close to the least maximum error.
Coefficients are rounded one at a time, lowest first, and the rest are fitted again to make up for it.
"""

import pathlib
import subprocess

from mpmath import asin, atan, atanh, cbrt, cos, cot, coth, erf, erfc, exp, expm1, fdot, log, log1p, lu_solve
from mpmath import matrix, mp, mpf, pi, polyval, sin, sinh, sqrt, tanh, workprec

mp.prec = 300
NODES = 160
REDUCED = log(2) / 2 * 1.001  # what is left of the argument of exp
QUARTER = pi / 4 * 1.005  # and of an angle
RATIO = (sqrt(2) - 1) / (sqrt(2) + 1)  # the greatest (m - 1) / (m + 1) of a mantissa m


def rounded(value, bits):
    with workprec(bits):
        return +value


def fit(count, bits, low, high, problem):
    """`problem(x)` gives the polynomial's ideal value, and the relative error that a unit of its error causes."""
    xs = [(low + high + (high - low) * cos(pi * (i + 0.5) / NODES)) / 2 for i in range(NODES)]
    ideals, weights = zip(*map(problem, xs))
    columns = [[w * x**k for x, w in zip(xs, weights)] for k in range(count)]
    gram = matrix([[fdot(a, b) for a in columns] for b in columns])
    right = matrix([fdot(column, [y * w for y, w in zip(ideals, weights)]) for column in columns])
    found = []
    for k in range(count):
        found.append(rounded(lu_solve(gram[k:, k:], right[k:, 0])[0], bits))
        right -= gram[:, k] * found[k]
    return found, max(abs((polyval(found[::-1], x) - y) * w) for x, y, w in zip(xs, ideals, weights))


def odd(f):
    """f(x) = x + x^3 P(x^2)"""
    return lambda z: ((f(sqrt(z)) / sqrt(z) - 1) / z, z * sqrt(z) / f(sqrt(z)))


def even(f):
    """f(x) = 1 + x^2 P(x^2)"""
    return lambda z: ((f(sqrt(z)) - 1) / z, z / f(sqrt(z)))


def exponential(r):
    return (expm1(r) - r) / r**2, r**2 / expm1(r)


def logarithm(f):
    return (log1p(f) - f) / f**2, f**2 / log1p(f)


def atanh_tail(z):
    return (odd(atanh)(z)[0] - mpf(1) / 3) / z, z**2


def erf_near(z):
    return erf(sqrt(z)) / sqrt(z) - 1, sqrt(z) / erf(sqrt(z))


def erf_far(t):
    return log(erfc(t + 1), 2), erfc(t + 1) + 1e-5


def erfc_scaled(t):
    x = 3 * (1 + t) / (1 - t)
    value = (x + 0.5) * erfc(x) * exp(x * x)
    return value, 1 / value


# The name, what it approximates, the counts of coefficients for float and double, the interval and the problem.
POLYNOMIALS = [
    ("exp", "e^r = 1 + r + r^2 P(r)", (5, 11), -REDUCED, REDUCED, exponential),
    ("exp_short", "the same, for results that become float", (0, 7), -REDUCED, REDUCED, exponential),
    ("exp2", "2^r = 1 + r P(r)", (6, 11), -0.5, 0.5, lambda r: ((2**r - 1) / r, r / 2**r)),
    ("log", "log(1 + f) = f + f^2 P(f)", (9, 0), sqrt(0.5) - 1, sqrt(2) - 1, logarithm),
    ("atanh", "atanh(s) = s + s^3 P(s^2)", (0, 7), 0, RATIO**2, odd(atanh)),
    ("atanh_short", "the same, for results that become float", (0, 4), 0, RATIO**2, odd(atanh)),
    ("atanh_tail", "atanh(s) = s + s^3 / 3 + s^5 P(s^2)", (0, 7), 0, RATIO**2, atanh_tail),
    ("cbrt", "cbrt(m) = P(m)", (6, 6), sqrt(2) / 4, sqrt(2) * 2, lambda m: (cbrt(m), 1 / cbrt(m))),
    ("sin", "sin(r) = r + r^3 P(r^2)", (3, 6), 0, QUARTER**2, odd(sin)),
    ("cos", "cos(r) = 1 + r^2 P(r^2)", (4, 7), 0, QUARTER**2, even(cos)),
    ("cot", "r cot(r) = 1 + r^2 P(r^2)", (4, 9), 0, QUARTER**2, even(lambda r: r * cot(r))),
    ("asin", "asin(s) = s + s^3 P(s^2)", (5, 12), 0, 0.25, odd(asin)),
    ("atan", "atan(t) = t + t^3 P(t^2)", (9, 20), 0, 1, odd(atan)),
    ("sinh", "sinh(x) = x + x^3 P(x^2)", (4, 7), 0, 1, odd(sinh)),
    ("coth", "h coth(h) = 1 + h^2 P(h^2)", (2, 5), 0, REDUCED**2 / 4, even(lambda h: h * coth(h))),
    ("erf_near", "erf(x) = x + x P(x^2)", (7, 13), 0, 1, erf_near),
    ("erf_far", "erfc(x) = 2^P(x - 1)", (7, 0), 0, 3, erf_far),
    ("erfc", "erfc(x) = e^(-x^2) P((x - 3) / (x + 3)) / (x + 1/2)", (10, 23), -0.72, 0.81, erfc_scaled),
]


def fit_tanh():
    """P and Q of floats, where tanh(x) = (x + x^3 P(x^2)) / (1 + x^2 Q(x^2)). Each round divides by the last Q."""
    # Of the ranges that were tried, this one leaves the least error after rounding.
    xs = [7.55 * cos(pi * (i + 0.5) / NODES / 2) for i in range(NODES)]
    found = [0] * 8
    for _ in range(8):
        rows = []
        for x in xs:
            ratio, powers = tanh(x) / x, [x**2, x**4, x**6, x**8]
            row = powers + [-ratio * power for power in powers] + [ratio - 1]
            rows.append([term / ratio / (1 + fdot(found[4:], powers)) for term in row])
        found = list(lu_solve(matrix(rows)[:, :8], matrix(rows)[:, 8]))
    return [rounded(value, 24) for value in found[:4]], [rounded(value, 24) for value in found[4:]]


def parts(value, *widths):
    """Numbers with these counts of bits, whose sum approaches the value."""
    found = []
    for bits in widths:
        found.append(rounded(value - sum(found), bits))
    return found


def table(name, comment, values, bits):
    literals = [f"{float(value):.8e}F" if bits == 24 else f"{float(value):.16e}" for value in values]
    array = f"std::array<{'float' if bits == 24 else 'double'}, {len(values)}>"
    return f"/// {comment}\nstatic constexpr {array} {name}{{{', '.join(literals)}}};\n"


def constants(bits):
    short = bits - (9 if bits == 24 else 12)  # leaves room for a product with an exponent
    sums = [
        ("ln2", "in parts; the first times an exponent is exact", parts(log(2), short, bits)),
        ("log10_2", "likewise", parts(log(2, 10), short, bits)),
        ("log2_e", "in parts", parts(1 / log(2), bits, bits)),
        ("log10_e", "in parts", parts(1 / log(10), bits, bits)),
        ("half_pi", "in parts", parts(pi / 2, bits, bits, bits)),
    ]
    if bits == 53:
        sums.append(("third", "in parts", parts(mpf(1) / 3, bits, bits)))
        sums.append(("half_pi_short", "in parts whose products with 20 bits are exact", parts(pi / 2, 33, 33, 33, bits)))
    text = "".join(table(*row, bits) for row in sums) + "\n"
    for name, meaning, counts, low, high, problem in POLYNOMIALS:
        if count := counts[bits == 53]:
            coefficients, error = fit(count, bits, mpf(low), mpf(high), problem)
            text += table(name, f"{meaning}, within 2^{float(log(error, 2)):.1f}", coefficients, bits)
    if bits == 24:
        above, below = fit_tanh()
        text += table("tanh_above", "tanh(x) = (x + x^3 P(x^2)) / (1 + x^2 Q(x^2)): P", above, bits)
        text += table("tanh_below", "and Q", below, bits)
    return f"template <>\nstruct Constants<{'float' if bits == 24 else 'double'}> {{\n{text}}};\n"


path = pathlib.Path(__file__).parent.parent / "include/weft/cpu/simd/math/constants.hpp"
path.write_text(f"""#pragma once

// Written by cmake/fit_polynomials.py. Coefficients start with the lowest power, and errors are relative.

#include <weft/core/config.hpp>

#include <array>

namespace weft::detail {{
inline namespace WEFT_ABI {{
namespace simd::math {{

template <class T>
struct Constants;

{constants(24)}
{constants(53)}
}} // namespace simd::math
}} // namespace WEFT_ABI
}} // namespace weft::detail
""")
subprocess.run(["clang-format-19", "-i", path], check=True)
