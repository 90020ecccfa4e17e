"""Writes the filters' fixtures beside this file, from OpenCV 5. Each holds its input, and then the results in order."""

import pathlib

import cv2
import numpy as np

SHAPE = (13, 19, 3)
KERNEL = np.array([[1, -2, 3, 0], [4, 5, -6, 7], [0, 8, 9, -1]], np.float32)
MASK = np.array([[1, 0, 0, 1], [0, 0, 1, 0], [1, 1, 0, 0]], np.uint8)


def results(image):
    yield image
    yield cv2.GaussianBlur(image, (0, 0), 0.8)
    yield cv2.GaussianBlur(image, (0, 0), 2.0)
    yield cv2.blur(image, (3, 3))
    yield cv2.blur(image, (15, 9))
    yield cv2.filter2D(image, -1, KERNEL / 32)
    yield cv2.sepFilter2D(image, -1, np.array([0.5, 0.125, 0.375]), np.array([0.25, 0.75]))
    yield cv2.dilate(image, None)
    yield cv2.erode(image, MASK)
    yield cv2.medianBlur(image, 3)
    yield cv2.medianBlur(image, 5)


def main():
    assert cv2.__version__.startswith("5."), cv2.__version__
    random = np.random.default_rng(4)
    for name in ("uint8", "uint16", "float32"):
        if name == "float32":
            image = random.uniform(-1, 1, SHAPE).astype(name)
        else:
            image = random.integers(np.iinfo(name).min, np.iinfo(name).max, SHAPE, name, endpoint=True)
        if name != "uint8":
            image = image[:, :, 0].copy()
        np.save(pathlib.Path(__file__).with_name(f"filters_{name}.npy"), np.stack(list(results(image))))


if __name__ == "__main__":
    main()
