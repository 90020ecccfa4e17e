"""Times sorting in turn with the standard library and NumPy, or on a GPU with PyTorch.

usage: sorting.py LIBRARY [gpu], where LIBRARY is built from sorting.cpp
"""

import ctypes

import numpy as np

from peer_script import Report, arguments, is_chosen, median_milliseconds, time_calls

library = ctypes.CDLL(arguments[0])
library.time_sorting.restype = ctypes.c_double
on_gpu = "gpu" in arguments[1:]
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


def time_numpy(name, x, axis, k):
    row = np.sort(x[0, :k])
    work = {
        "sort": lambda: np.sort(x, axis),
        "argsort": lambda: np.argsort(x, axis, kind="stable"),
        "top_k": lambda: np.argpartition(x, -k, axis),
        "median": lambda: np.median(x, axis),
        "searchsorted": lambda: np.searchsorted(row, x),
    }
    return time_calls(work[name], repeats)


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
    return time_calls(work[name], repeats, torch.cuda.synchronize)


random = np.random.default_rng(1)
report = Report({"NumPy": np.__version__})
for name, dtype, length, axis, k in cases:
    title = f"{name}/{dtype}/{length}" + "/axis:0" * (axis == 0) + f"/k:{k}" * (k > 0)
    if not is_chosen(title):
        continue
    x = random.standard_normal((size // length, length), dtype)
    timers = {"weft": lambda: time_library("device" if on_gpu else "cpu", name, x, axis, k)}
    if on_gpu:
        timers["torch"] = lambda: time_torch(name, x, axis, k)
    else:
        timers["numpy"] = lambda: time_numpy(name, x, axis, k)
        if axis == 1 and name != "searchsorted":
            timers["std"] = lambda: time_library("std", name, x, axis, k)
    times = median_milliseconds(timers, 5)
    report.add(title, times.pop("weft"), times, 0, None)
report.finish()
