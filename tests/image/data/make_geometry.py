#!/usr/bin/env python3
"""Writes OpenCV's results for geometry.cpp. Each file holds the results of one family, flattened and joined."""

from pathlib import Path

import cv2
import numpy as np

HERE = Path(__file__).parent
# In the order of test::all_edges.
BORDERS = [cv2.BORDER_REFLECT_101, cv2.BORDER_REFLECT, cv2.BORDER_REPLICATE, cv2.BORDER_WRAP, cv2.BORDER_CONSTANT]
AFFINE = np.array([[1.13, 0.31, -2.7], [-0.29, 0.87, 4.1]])
PERSPECTIVE = np.vstack([AFFINE, [0.004, -0.007, 1]])


def save(name, results):
    np.save(HERE / f"geometry_{name}.npy", np.concatenate([result.ravel() for result in results]))


cv2.ipp.setUseIPP(False)
image = np.random.default_rng(1).integers(0, 256, (10, 23, 3), np.uint8)
np.save(HERE / "geometry_input.npy", image)

MODES = [cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_CUBIC, cv2.INTER_AREA]
save("resize", [cv2.resize(image, size, interpolation=mode) for size in [(34, 15), (9, 7)] for mode in MODES])
save("pyramid", [cv2.pyrDown(image)] + [cv2.pyrUp(image[:4, :5], dstsize=(10 + d, 8 + d)) for d in (-1, 0, 1)])
save(
    "warp",
    [cv2.warpAffine(image, AFFINE, (27, 12), borderMode=border, borderValue=(7,) * 3) for border in BORDERS]
    + [cv2.warpPerspective(image, PERSPECTIVE, (27, 12), flags=mode) for mode in MODES[:2]],
)
