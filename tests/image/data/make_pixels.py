"""Writes OpenCV's results for tests/image/pixels.cpp beside this file. It needs NumPy and OpenCV 5."""

from pathlib import Path

import cv2
import numpy as np

H, W = 6, 70
random = np.random.default_rng(4)


def save(name, array):
    np.save(Path(__file__).parent / f"pixels_{name}.npy", array)


# The same bytes serve as YUYV, and their first three quarters as NV12.
frame = random.integers(0, 256, (H, W, 2), dtype=np.uint8)
nv12 = frame.reshape(-1, W)[: H * 3 // 2]
save("frame", frame)
save("nv12_rgb", cv2.cvtColor(nv12, cv2.COLOR_YUV2RGB_NV12))
save("yuyv_rgb", cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_YUYV))

# OpenCV samples chroma where weft averages it, so each block of four pixels has one colour.
blocks = random.integers(0, 256, (H // 2, W // 2, 3), dtype=np.uint8).repeat(2, 0).repeat(2, 1)
save("blocks", blocks)
save("blocks_iyuv", cv2.cvtColor(blocks, cv2.COLOR_RGB2YUV_I420))

a, b = (np.ascontiguousarray(frame[..., channel]) for channel in range(2))
save("equalized", np.dstack([cv2.equalizeHist(a), cv2.equalizeHist(b)]))
save("integral", cv2.integral(frame)[1:, 1:])
save("arithmetic", np.stack([cv2.multiply(a, b, scale=1 / 128), cv2.addWeighted(a, 0.75, b, 0.25, 0), cv2.inRange(a, 50, 99)]))
