"""Times vision functions at 4K on OpenCV's OpenCL path, with preallocated outputs, beside weft's on the same GPU.

usage: gpu_vision.py PATH/TO/bench_gpu_vision
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# Another libOpenCL.so may not see the GPU, and OpenCV would then run on the CPU without a word.
os.environ.setdefault("OPENCV_OPENCL_RUNTIME", "libOpenCL.so.1")
os.environ.setdefault("OPENCV_OPENCL_DEVICE", ":GPU:")

import cv2
import numpy as np

photo = cv2.imread(str(Path(__file__).parent.parent / "examples/data/coffee.png"), cv2.IMREAD_COLOR_RGB)
rgb = cv2.resize(photo, (3840, 2160), interpolation=cv2.INTER_CUBIC)
gray = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
turn = cv2.getRotationMatrix2D((1920, 1080), 15, 1)
spare = [None] * 4


def edge_chain(x, out):
    spare[0] = cv2.cvtColor(x, cv2.COLOR_RGB2GRAY, spare[0])
    spare[1] = cv2.GaussianBlur(spare[0], (5, 5), 0, spare[1])
    spare[2] = cv2.Sobel(spare[1], cv2.CV_16S, 1, 0, spare[2])
    spare[3] = cv2.Sobel(spare[1], cv2.CV_16S, 0, 1, spare[3])
    out = cv2.add(cv2.convertScaleAbs(spare[2], spare[0]), cv2.convertScaleAbs(spare[3], spare[1]), out)
    return cv2.threshold(out, 60, 255, cv2.THRESH_BINARY, out)[1]


FUNCTIONS = {
    "gray": (rgb, lambda x, out: cv2.cvtColor(x, cv2.COLOR_RGB2GRAY, out)),
    "gaussian_5x5": (gray, lambda x, out: cv2.GaussianBlur(x, (5, 5), 0, out)),
    "sobel_3x3": (gray, lambda x, out: cv2.Sobel(x, cv2.CV_16S, 1, 0, out)),
    "median_3x3": (gray, lambda x, out: cv2.medianBlur(x, 3, out)),
    "canny": (gray, lambda x, out: cv2.Canny(x, 50, 150, out)),
    "warp_affine": (gray, lambda x, out: cv2.warpAffine(x, turn, (3840, 2160), out)),
    "harris_response": (gray, lambda x, out: cv2.cornerHarris(x, 3, 3, 0.04, out)),
    "edge_chain": (rgb, edge_chain),
}


def milliseconds(image, function, batch=40):
    frames = [cv2.UMat(image) for _ in range(8)]
    out = function(frames[0], None)
    times = []
    for _ in range(9):
        cv2.ocl.finish()
        start = time.perf_counter()
        for i in range(batch):
            out = function(frames[i % 8], out)
        cv2.ocl.finish()
        times.append(1e3 * (time.perf_counter() - start) / batch)
    return statistics.median(times)


# weft runs first: once OpenCL has started here, a child process may no longer find the GPU.
with tempfile.TemporaryDirectory() as folder:
    np.save(f"{folder}/rgb.npy", rgb)
    lines = subprocess.run([sys.argv[1], f"{folder}/rgb.npy"], stdout=subprocess.PIPE, text=True, check=True).stdout
weft = {name: float(value) for name, value in map(str.split, lines.splitlines())}
if not cv2.ocl.useOpenCL():
    sys.exit("OpenCV has no OpenCL device")
print("OpenCV", cv2.__version__, "on", cv2.ocl.Device_getDefault().name())
print(f"{'microseconds':18}{'weft':>8}{'OpenCV':>10}{'speedup':>9}")
for name, (image, function) in FUNCTIONS.items():
    peer = milliseconds(image, function)
    print(f"{name:18}{1e3 * weft[name]:8.1f}{1e3 * peer:10.1f}{peer / weft[name]:9.2f}")
