"""Stores OpenCV's results for the tests of Canny, Harris, FAST, Lucas-Kanade and HOG, beside this script.

    python3 make_features.py

It needs OpenCV 5 with its contributed modules (opencv-contrib-python-headless), which hold HOG.
"""

from pathlib import Path

import cv2
import numpy as np

here = Path(__file__).resolve().parent


def save(name, values, dtype):
    np.save(here / f"features_{name}.npy", np.asarray(values, dtype))


photo = cv2.imread(str(here.parents[2] / "examples" / "data" / "coffee.png"), cv2.IMREAD_COLOR_RGB)
small = cv2.resize(photo, (93, 62), interpolation=cv2.INTER_AREA)
gray = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
rgb = np.ascontiguousarray(small[10:42, 20:56])
save("gray", gray, np.uint8)
save("rgb", rgb, np.uint8)


def canny_bits(image):
    """Bit 2 i + j is the mask for aperture 3 + 2 i and the norm L(1 + j)."""
    bits = np.zeros(image.shape[:2], np.uint8)
    for i, scale in enumerate((1, 12.5, 170.5)):
        for j in (0, 1):
            mask = cv2.Canny(image, 50 * scale, 150 * scale, apertureSize=3 + 2 * i, L2gradient=bool(j))
            bits |= mask & (1 << (2 * i + j))
    return bits


save("canny", canny_bits(gray), np.uint8)
save("canny_rgb", canny_bits(rgb), np.uint8)

corner = np.ascontiguousarray(gray[20:33, 30:49])
save("harris", [cv2.cornerHarris(corner, block, aperture, 0.05) for aperture, block in ((3, 3), (5, 7), (7, 5))], np.float32)

for name, suppress in (("fast", False), ("fast_suppressed", True)):
    found = cv2.FastFeatureDetector_create(20, suppress).detect(gray)
    save(name, [(*point.pt, point.response if suppress else 1) for point in found], np.uint8)

motion = cv2.getRotationMatrix2D((46, 31), 2, 1.02) + [[0, 0, 2.6], [0, 0, -1.7]]
moved = cv2.warpAffine(gray, motion, (93, 62), borderMode=cv2.BORDER_REFLECT)
points = np.random.default_rng(1).uniform((-8, -8), (101, 70), (100, 2)).astype(np.float32)
ends, found, _ = cv2.calcOpticalFlowPyrLK(gray, moved, points, None, winSize=(9, 9), maxLevel=3)
save("moved", moved, np.uint8)
save("tracks", np.hstack([points, ends.reshape(-1, 2), found.reshape(-1, 1)]), np.float32)

usual = cv2.HOGDescriptor((32, 24), (16, 16), (8, 8), (8, 8), 9, 1, -1, 0, 0.2, True)
save("hog", usual.compute(np.ascontiguousarray(gray[10:34, 20:52])), np.float32)
# The clip stays the same: OpenCV's results for a second one in the same process differ from those of a fresh process.
unusual = cv2.HOGDescriptor((36, 32), (18, 8), (9, 12), (6, 4), 7, 1, 3.0, 0, 0.2, False, 64, True)
save("hog_rgb", unusual.compute(rgb), np.float32)

weights = np.random.default_rng(2).normal(size=usual.getDescriptorSize() + 1).astype(np.float32)
usual.setSVMDetector(weights)
places, scores = usual.detect(gray, hitThreshold=-1000, winStride=(16, 8))
save("hog_weights", weights, np.float32)
save("hog_windows", np.hstack([places, np.reshape(scores, (-1, 1))]), np.float32)
