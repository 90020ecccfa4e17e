"""Times the edge chain on a photograph, in turn with OpenCV's calls and with Halide's schedules for the same bytes.

usage: photograph.py LIBRARY, where LIBRARY is built from photograph.cpp. Needs opencv-python-headless and halide.
"""

import ctypes
import os
import random
import statistics
import time
from importlib.metadata import version
from pathlib import Path

import cv2
import halide as hl
import numpy as np

from peer_script import Report, arguments

HEIGHT, WIDTH = 1050, 1900
photo = cv2.imread(str(Path(__file__).parent.parent / "examples/data/coffee.png"), cv2.IMREAD_COLOR_RGB)
rgb = cv2.resize(photo, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
edges, gray, blurred = (np.empty((HEIGHT, WIDTH), np.uint8) for _ in range(3))
across, down = (np.empty((HEIGHT, WIDTH), np.int16) for _ in range(2))


def opencv(in_bytes):
    cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY, gray)
    cv2.GaussianBlur(gray, (5, 5), 0, blurred)
    cv2.spatialGradient(blurred, across, down)
    if in_bytes:
        cv2.add(cv2.convertScaleAbs(across, gray), cv2.convertScaleAbs(down, blurred), edges)
        cv2.threshold(edges, 60, 255, cv2.THRESH_BINARY, edges)
    else:
        cv2.add(cv2.absdiff(across, 0, across), cv2.absdiff(down, 0, down), across)
        cv2.compare(across, 60, cv2.CMP_GT, edges)


def halide_chain(lanes, slides, strips):
    """Each stage is vectorised, and either slides down a strip in a few rows or is computed for a band of them."""
    x, y, outer, inner = map(hl.Var, ("x", "y", "outer", "inner"))
    image = hl.ImageParam(hl.UInt(8), 3)
    image.dim(0).set_bounds(0, 3).dim(1).set_bounds(0, WIDTH).set_stride(3).dim(2).set_bounds(0, HEIGHT)
    plain, columns, smooth, result = map(hl.Func, ("plain", "columns", "smooth", "result"))
    r, g, b = (hl.u16(image[channel, x, y]) for channel in range(3))
    plain[x, y] = hl.u8((38 * r + 75 * g + 14 * b + ((70 * r + 35 * g + 151 * b) >> 8) + 64) >> 7)

    def mirrored(position, extent):
        return hl.max(hl.max(hl.min(hl.likely(position), 2 * extent - 2 - position), -position), 0)

    # The filters are symmetric, so a border on the first stage is one on all.
    rows, padded = hl.Func("rows"), hl.Func("padded")
    rows[x, y] = plain[x, hl.min(mirrored(y, HEIGHT), HEIGHT - 1)]

    def binomial(at):
        return at(-2) + at(2) + 4 * (at(-1) + at(1)) + 6 * at(0)

    columns[x, y] = binomial(lambda step: hl.u16(rows[x, y + step]))
    padded[x, y] = columns[hl.min(mirrored(x, WIDTH), WIDTH - 1), y]
    smooth[x, y] = hl.u8((binomial(lambda step: padded[x + step, y]) + 128) >> 8)

    def at(dy, dx):
        return hl.i16(smooth[x + dx, y + dy])

    gx = at(-1, 1) + at(1, 1) - at(-1, -1) - at(1, -1) + 2 * (at(0, 1) - at(0, -1))
    gy = at(1, -1) + at(1, 1) - at(-1, -1) - at(-1, 1) + 2 * (at(1, 0) - at(-1, 0))
    result[x, y] = hl.select(hl.abs(gx) + hl.abs(gy) > 60, hl.u8(255), hl.u8(0))

    result.bound(x, 0, WIDTH).bound(y, 0, HEIGHT).vectorize(x, lanes)
    result.split(y, outer, inner, -(-HEIGHT // strips) if slides else 35)
    if strips > 1:
        result.parallel(outer)
    for stage in (rows, smooth):
        stage.vectorize(x, lanes).store_at(result, outer).compute_at(result, inner if slides else outer)
    for stage in (columns, padded):
        stage.vectorize(x, lanes).compute_at(smooth, y)
    if slides:
        rows.fold_storage(y, 8)
        smooth.fold_storage(y, 4)
    target = hl.get_host_target().with_feature(hl.TargetFeature.NoAsserts).with_feature(hl.TargetFeature.NoBoundsQuery)
    compiled = result.compile_to_callable([image], target)
    buffers = hl.Buffer(rgb), hl.Buffer(edges)
    return lambda: compiled(*buffers)


def result_of(work):
    edges.fill(1)
    work()
    return edges.copy()


def in_turn(contenders):
    """The median milliseconds of each. The pause lets the others' idle threads stop spinning."""
    times = {name: [] for name in contenders}
    order = list(contenders)
    for turn in range(40):
        random.Random(turn).shuffle(order)
        for name in order:
            time.sleep(0.002)
            contenders[name]()
            start = time.perf_counter()
            for _ in range(4):
                contenders[name]()
            times[name].append(1e3 * (time.perf_counter() - start) / 4)
    return {name: statistics.median(values) for name, values in times.items()}


library = ctypes.CDLL(arguments[0])
pointers = [ctypes.c_void_p(array.ctypes.data) for array in (rgb, edges)]
report = Report({"OpenCV for Python": cv2.__version__, "Halide": version("halide")})
for threads in sorted({1, len(os.sched_getaffinity(0))}):
    cv2.setNumThreads(threads)
    peers = {"opencv_uint8": lambda: opencv(True), "opencv_int16": lambda: opencv(False)}
    peers |= {f"halide_{lanes}_{'sliding' if slides else 'bands'}": halide_chain(lanes, slides, threads)
              for lanes in (32, 64, 128) for slides in (True, False)}
    contenders = peers | {"weft": lambda: library.find_edges(*pointers, HEIGHT, WIDTH, threads)}
    own = result_of(contenders["weft"])
    times = in_turn(contenders)
    for peer in ("opencv", "halide"):
        names = [name for name in peers if name.startswith(peer)]
        difference = max(np.count_nonzero(result_of(peers[name]) != own) for name in names)
        report.add(f"{peer}/threads:{threads}", times["weft"], {name: times[name] for name in names}, difference, 0)
report.finish()
