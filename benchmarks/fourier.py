"""Times batched Fourier transforms in turn with FFTW and SciPy on one thread, or on a GPU with PyTorch, which calls
cuFFT. It fails if their results differ.

usage: fourier.py LIBRARY [gpu] [POINTS], where LIBRARY is built from fourier.cpp, and a batch has about POINTS points
"""

import ctypes
import statistics
import sys

import numpy as np

from peer_script import Report, arguments, is_chosen, median_milliseconds, time_calls

library = ctypes.CDLL(arguments[0])
library.prepare.restype = ctypes.c_void_p
library.time_work.restype = ctypes.c_double
on_gpu = "gpu" in arguments[1:]
points = int(arguments[-1]) if arguments[-1].isdigit() else 1 << (25 if on_gpu else 18)
repeats = 10 if on_gpu else 3

# The function, the type, and the rows and columns of one transform. "power" is a window, rfft and the power spectrum.
if on_gpu:
    import torch

    lengths = (64, 128, 256, 400, 512, 1000, 1024, 2048, 3000, 4096)
    cases = [(name, np.float32, 1, n) for name in ("fft", "rfft", "power") for n in lengths]
    others = [("fft", np.float32, *shape) for shape in ((1, 16), (1, 1009), (1, 65536), (256, 256), (1024, 1024))]
    others += [("fft", np.float64, 1, n) for n in (256, 1024, 4096)]
else:
    import scipy.fft

    shapes = [(1, n) for n in (256, 360, 512, 1000, 1009, 1024, 2048, 2187, 4096, 6000, 16384, 44100, 65536)]
    shapes += [(16, 16), (30, 40), (64, 64), (100, 100), (128, 128), (200, 300), (256, 256)]
    cases = [(name, real, *shape) for real in (np.float32, np.float64) for name in ("fft", "rfft") for shape in shapes]
    others = []


def python_peer(name, x):
    """Its name, its result, and a function that times it."""
    axes = (2,) if x.shape[1] == 1 else (1, 2)
    if not on_gpu:
        transform = scipy.fft.fftn if name == "fft" else scipy.fft.rfftn
        return "scipy", transform(x, axes=axes), lambda: time_calls(lambda: transform(x, axes=axes), repeats)
    x = torch.from_numpy(x).cuda()
    window = torch.hann_window(x.shape[2], device="cuda")
    work = {
        "fft": lambda: torch.fft.fftn(x, dim=axes),
        "rfft": lambda: torch.fft.rfftn(x, dim=axes),
        "power": lambda: torch.fft.rfft(x * window).abs().square(),
    }[name]
    return "pytorch", work().cpu().numpy(), lambda: time_calls(work, repeats, torch.cuda.synchronize)


def title(name, real, rows, columns):
    return f"{name}/{real.__name__}/{rows}x{columns}"


def speedups(name, real, rows, columns):
    """The ratio of each peer's time to weft's."""
    shape = (max(points // (rows * columns), 1), rows, columns)
    x = noise[real][: 2 * np.prod(shape)]
    x = (x.view(np.result_type(real, np.complex64)) if name == "fft" else x[: x.size // 2]).reshape(shape)
    peer, expected, time_peer = python_peer(name, x)
    works = {}
    for where in ("gpu",) if on_gpu else ("weft", "fftw"):
        data = ctypes.c_void_p(x.ctypes.data)
        work = library.prepare(where.encode(), name.encode(), real == np.float64, data, *shape)
        works[where] = ctypes.c_void_p(work or sys.exit(1))
    timers = {where: lambda work=work: library.time_work(work, repeats) for where, work in works.items()}
    times = median_milliseconds(timers | {peer: time_peer}, 9)
    sample = slice(None, None, shape[0] // 64 + 1)
    errors = []
    for work in works.values():
        result = np.empty(expected.shape, expected.dtype)
        library.finish(work, ctypes.c_void_p(result.ctypes.data))
        errors.append(np.linalg.norm((result[sample] - expected[sample]).ravel()))
    error = np.max(errors) / np.linalg.norm(expected[sample].ravel())
    own = times.pop("gpu" if on_gpu else "weft")
    report.add(title(name, real, rows, columns), own, times, error, 20 * np.finfo(real).eps)
    return {where: time / own for where, time in times.items()}


random = np.random.default_rng(0)
noise = {real: random.standard_normal(2 * max(points, 1 << 20), real) for real in (np.float32, np.float64)}
report = Report({"points": points} | ({"device": torch.cuda.get_device_name()} if on_gpu else {"SciPy": scipy.__version__}))
groups = {}
for case in cases + others:
    if is_chosen(title(*case)):
        ratios = speedups(*case)
        if case in cases:
            for group in [f"{case[0]} {case[1].__name__}"] + ([] if on_gpu else ["all"]):
                groups.setdefault(group, []).append(ratios)
for group, rows in groups.items():
    means = (f" {statistics.geometric_mean(row[peer] for row in rows):5.2f}x {peer}" for peer in rows[0])
    print(f"geometric mean of {group:13}", *means)
report.finish()
