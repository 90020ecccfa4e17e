"""Times sorting in turn with the standard library and NumPy, or on a GPU with PyTorch.

usage: sorting.py LIBRARY [gpu], where LIBRARY is built from sorting.cpp
"""

import ctypes
import statistics
import sys
import time

import numpy as np

library = ctypes.CDLL(sys.argv[1])
library.time_sorting.restype = ctypes.c_double
on_gpu = "gpu" in sys.argv[2:]
size = 1 << (24 if on_gpu else 20)
repeats = 10 if on_gpu else 1

# The function, the type, the length of the rows, the axis, and k or the length that is searched.
cases = [(name, "float32", length, 1, 0) for name in ("sort", "argsort") for length in (3, 9, 56, 1000, 8192, size)]
cases += [("sort", "float32", 1024, 0, 0), ("sort", "float64", 1000, 1, 0), ("sort", "float64", size, 1, 0)]
cases += [("top_k", "float32", length, 1, k) for length, k in ((56, 5), (1000, 5), (size, 5), (size, 1000))]
cases += [("median", "float32", length, 1, 0) for length in (9, 1000, size)]
cases += [("searchsorted", "float32", size, 1, k) for k in (1000, size)]


def time_library(where, name, x, axis, k):
    data = ctypes.c_void_p(x.ctypes.data)
    return library.time_sorting(where.encode(), name.encode(), data, x.itemsize, *x.shape, axis, k, repeats)


def time_calls(work, finish=lambda: None):
    work()
    finish()
    start = time.perf_counter()
    for _ in range(repeats):
        work()
    finish()
    return (time.perf_counter() - start) / repeats


def time_numpy(name, x, axis, k):
    row = np.sort(x[0, :k])
    work = {
        "sort": lambda: np.sort(x, axis),
        "argsort": lambda: np.argsort(x, axis, kind="stable"),
        "top_k": lambda: np.argpartition(x, -k, axis),
        "median": lambda: np.median(x, axis),
        "searchsorted": lambda: np.searchsorted(row, x),
    }
    return time_calls(work[name])


def time_torch(name, host, axis, k):
    import torch

    x = torch.from_numpy(host).cuda()
    row = x[0, :k].sort().values
    work = {
        "sort": lambda: torch.sort(x, axis),
        "argsort": lambda: torch.argsort(x, dim=axis, stable=True),
        "top_k": lambda: torch.topk(x, k, axis),
        "median": lambda: torch.median(x) if len(x) == 1 else torch.median(x, axis),
        "searchsorted": lambda: torch.searchsorted(row, x),
    }
    return time_calls(work[name], torch.cuda.synchronize)


random = np.random.default_rng(1)
for name, dtype, length, axis, k in cases:
    x = random.standard_normal((size // length, length), dtype)
    timers = {"weft": lambda: time_library("device" if on_gpu else "cpu", name, x, axis, k)}
    if on_gpu:
        timers["torch"] = lambda: time_torch(name, x, axis, k)
    else:
        timers["numpy"] = lambda: time_numpy(name, x, axis, k)
        if axis == 1 and name != "searchsorted":
            timers["std"] = lambda: time_library("std", name, x, axis, k)
    turns = [{who: timer() for who, timer in timers.items()} for _ in range(5)]
    line = f"{name:12} {dtype} {str(x.shape):14} axis {axis} k {k:<8}"
    for who in timers:
        line += f" {who} {1e3 * statistics.median(turn[who] for turn in turns):7.3f} ms"
        if who != "weft":
            line += f" ({statistics.median(turn[who] / turn['weft'] for turn in turns):5.2f}x)"
    print(line, flush=True)
