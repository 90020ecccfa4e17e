"""Times vision functions at 4K on OpenCV's OpenCL path, with preallocated outputs, beside weft's on the same GPU.
It fails if their results differ.

usage: gpu_vision.py PATH/TO/bench_gpu_vision
"""

import itertools
import os
import sys
import tempfile
from pathlib import Path

# Another libOpenCL.so may not see the GPU, and OpenCV would then run on the CPU without a word.
os.environ.setdefault("OPENCV_OPENCL_RUNTIME", "libOpenCL.so.1")
os.environ.setdefault("OPENCV_OPENCL_DEVICE", ":GPU:")

import cv2
import numpy as np

from peer_script import Report, arguments, milliseconds, weft_milliseconds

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
    "pyr_down": (gray, lambda x, out: cv2.pyrDown(x, out)),
    "resize": (gray, lambda x, out: cv2.resize(x, (2560, 1440), out)),
    "resize_rgb": (rgb, lambda x, out: cv2.resize(x, (2560, 1440), out)),
    "canny": (gray, lambda x, out: cv2.Canny(x, 50, 150, out)),
    "warp_affine": (gray, lambda x, out: cv2.warpAffine(x, turn, (3840, 2160), out)),
    "harris_response": (gray, lambda x, out: cv2.cornerHarris(x, 3, 3, 0.04, out)),
    "edge_chain": (rgb, edge_chain),
}


def time_and_result(image, function):
    frames = itertools.cycle([cv2.UMat(image) for _ in range(8)])
    out = function(next(frames), None)
    return milliseconds(lambda: function(next(frames), out), cv2.ocl.finish, 40), out.get()


def share_that_differs(own, peer):
    """Of the pixels that are set, those that are more than a rounding apart. OpenCV's OpenCL path does not give
    exactly the bytes of its CPU path, and a rounding can move an edge."""
    rounding = 1e-4 * np.abs(peer).max() if peer.dtype == np.float32 else 1
    close = np.abs(own.astype(np.float32) - peer) <= rounding
    return np.count_nonzero(~close) / max(1, np.count_nonzero(np.abs(peer) > rounding))


# weft runs first: once OpenCL has started here, a child process may no longer find the GPU.
with tempfile.TemporaryDirectory() as folder:
    np.save(f"{folder}/rgb.npy", rgb)
    weft = weft_milliseconds(arguments[0], folder)
    results = {name: np.load(f"{folder}/{name}.npy") for name in FUNCTIONS}
if not cv2.ocl.useOpenCL():
    sys.exit("OpenCV has no OpenCL device")
report = Report({"device": cv2.ocl.Device_getDefault().name(), "OpenCV for Python": cv2.__version__})
for name, (image, function) in FUNCTIONS.items():
    peer, expected = time_and_result(image, function)
    tolerance = 0.05 if name in ("canny", "edge_chain") else 0.01
    report.add(name, weft[name], {"opencv": peer}, share_that_differs(results[name], expected), tolerance)
report.finish()
