"""Turns a program's counters into a ratio to the best peer and a share of the limit."""

import re
from typing import NamedTuple

from programs import Absent, Failed

# By a counter's name, or else by its first word.
PEERS = {
    "opencv": "OpenCV", "halide": "Halide", "hand": "hand loop", "eigen": "Eigen", "xtensor": "xtensor", "onednn": "oneDNN",
    "openblas": "OpenBLAS", "ort": "ONNX Runtime", "npp": "NPP", "copy": "cudaMemcpy", "by_hand": "bare kernel",
    "fftw": "FFTW", "scipy": "SciPy", "numpy": "NumPy", "std": "the standard library",
    "empty": "empty kernel", "eager": "PyTorch", "compiled": "torch.compile",
    "default": "PyTorch graph with TF32", "half": "PyTorch graph in half", "frozen": "compiled graph in half",
}


class Score(NamedTuple):
    seconds: float
    ratio: float  # the best peer's time over weft's
    peer: str
    share: str
    ratios: tuple = ()  # of all runs, in order of size


def share_of_limit(counters, seconds):
    """The limit that applies is the one that would take longer."""
    size, operations = counters.get("bytes", 0), counters.get("operations", 0)
    moving = size and size / counters["bandwidth"]
    computing = operations and operations / counters["peak"]
    if computing > moving:
        return f"{computing / seconds:.0%} of {counters['peak'] / 1e9:.0f} GFLOP/s"
    if moving:
        return f"{moving / seconds:.0%} of {counters['bandwidth'] / 1e9:.0f} GB/s on {size / 1e6:.0f} MB"
    return ""


def score_of(counters):
    times = {key[:-3]: value / 1e6 for key, value in counters.items() if key.endswith("_us")}
    seconds = times.pop("weft")
    times = {name: time for name, time in times.items() if not name.startswith("weft_")}
    if not times:
        raise Absent("no peer")
    peer = min(times, key=times.get)
    # Where the contenders ran in turn, the program gives the median of the turns' ratios.
    ratio = counters.get("speedup", times[peer] / seconds)
    label = PEERS.get(peer) or PEERS.get(peer.split("_")[0], peer)
    return Score(seconds, ratio, label, share_of_limit(counters, seconds))


def score(workload, benchmarks, gpu):
    """The workload's Score for each number of threads. A GPU's counts as one."""
    scores = {}
    for counters in benchmarks:
        match = re.fullmatch(rf"{workload.case}(?:/threads:(?P<threads>\d+))?(?:/iterations.*)?", counters["name"])
        if not match:
            continue
        if counters.get("error_occurred"):
            raise Failed(counters["error_message"])
        if workload.part == "gpu":
            counters = counters | gpu | {"bytes": workload.bytes, "operations": workload.operations}
        scores.setdefault(int(match["threads"] or 1), []).append(score_of(counters))
    if not scores:
        raise Absent("the installed peer lacks it")
    return {threads: min(found, key=lambda one: one.ratio) for threads, found in scores.items()}


def middle(runs):
    """From what `score` gave in each run, the Scores with the median ratios. Of two, the lower counts."""
    scores = {}
    for threads in runs[0]:
        found = sorted((run[threads] for run in runs), key=lambda one: one.ratio)
        scores[threads] = found[(len(found) - 1) // 2]._replace(ratios=tuple(one.ratio for one in found))
    return scores
