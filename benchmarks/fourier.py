"""Times batched Fourier transforms in turn with FFTW and SciPy on one thread, or on a GPU with PyTorch, which calls
cuFFT. It fails if their results differ.

usage: fourier.py LIBRARY [gpu] [POINTS], where LIBRARY is built from fourier.cpp, and a batch has about POINTS points
"""

import ctypes
import statistics
import sys
import time

import numpy as np

library = ctypes.CDLL(sys.argv[1])
library.prepare.restype = ctypes.c_void_p
library.time_work.restype = ctypes.c_double
on_gpu = "gpu" in sys.argv[2:]
points = int(sys.argv[-1]) if sys.argv[-1].isdigit() else 1 << (25 if on_gpu else 18)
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


def time_calls(work, finish=lambda: None):
    work()
    finish()
    start = time.perf_counter()
    for _ in range(repeats):
        work()
    finish()
    return (time.perf_counter() - start) / repeats


def python_peer(name, x):
    """Its name, its result, and a function that times it."""
    axes = (2,) if x.shape[1] == 1 else (1, 2)
    if not on_gpu:
        transform = scipy.fft.fftn if name == "fft" else scipy.fft.rfftn
        return "scipy", transform(x, axes=axes), lambda: time_calls(lambda: transform(x, axes=axes))
    x = torch.from_numpy(x).cuda()
    window = torch.hann_window(x.shape[2], device="cuda")
    work = {
        "fft": lambda: torch.fft.fftn(x, dim=axes),
        "rfft": lambda: torch.fft.rfftn(x, dim=axes),
        "power": lambda: torch.fft.rfft(x * window).abs().square(),
    }[name]
    return "pytorch", work().cpu().numpy(), lambda: time_calls(work, torch.cuda.synchronize)


def speedups(name, real, rows, columns):
    """The median ratio of each peer's time to weft's."""
    shape = (max(points // (rows * columns), 1), rows, columns)
    x = noise[real][: 2 * np.prod(shape)]
    x = (x.view(np.result_type(real, np.complex64)) if name == "fft" else x[: x.size // 2]).reshape(shape)
    peer, expected, time_peer = python_peer(name, x)
    works = {}
    for where in ("gpu",) if on_gpu else ("weft", "fftw"):
        data = ctypes.c_void_p(x.ctypes.data)
        work = library.prepare(where.encode(), name.encode(), real == np.float64, data, *shape)
        works[where] = ctypes.c_void_p(work or sys.exit(1))
    turns = [[library.time_work(work, repeats) for work in works.values()] + [time_peer()] for _ in range(9)]
    sample = slice(None, None, shape[0] // 64 + 1)
    for where, work in works.items():
        result = np.empty(expected.shape, expected.dtype)
        library.finish(work, ctypes.c_void_p(result.ctypes.data))
        error = np.linalg.norm((result[sample] - expected[sample]).ravel()) / np.linalg.norm(expected[sample].ravel())
        if not error <= 20 * np.finfo(real).eps:
            sys.exit(f"{name} of {shape}: {where} differs from {peer}")
    names = [*works, peer]
    ratios = {names[i]: statistics.median(turn[i] / turn[0] for turn in turns) for i in range(1, len(names))}
    own = 1e6 * statistics.median(turn[0] for turn in turns)
    columns_of_peers = (f" {ratio:5.2f}x {where}" for where, ratio in ratios.items())
    print(f"{name:5} {real.__name__} {rows:4} x {columns:5} {own:8.1f} us", *columns_of_peers)
    return ratios


random = np.random.default_rng(0)
noise = {real: random.standard_normal(2 * max(points, 1 << 20), real) for real in (np.float32, np.float64)}
print(torch.cuda.get_device_name() if on_gpu else f"SciPy {scipy.__version__}", f"with {points} points in a batch")
groups = {}
for case in cases:
    ratios = speedups(*case)
    for group in [f"{case[0]} {case[1].__name__}"] + ([] if on_gpu else ["all"]):
        groups.setdefault(group, []).append(ratios)
for case in others:
    speedups(*case)
for group, rows in groups.items():
    means = (f" {statistics.geometric_mean(row[peer] for row in rows):5.2f}x {peer}" for peer in rows[0])
    print(f"geometric mean of {group:13}", *means)
