#!/usr/bin/env python3
"""Writes the arrays in data/, which hold OpenCV's results for the tests in this folder. Needs NumPy and OpenCV 5."""

from pathlib import Path

import cv2
import numpy as np

DATA = Path(__file__).parent / "data"
SIZES = (3, 5, 7)
# In the order of test::all_edges, without `valid`.
BORDERS = (cv2.BORDER_REFLECT_101, cv2.BORDER_REFLECT, cv2.BORDER_REPLICATE, cv2.BORDER_WRAP, cv2.BORDER_CONSTANT)
BORDER_VALUE = 7


def save(name, array):
    np.save(DATA / f"{name}.npy", array)


def magnitude(rgb):
    blurred = cv2.GaussianBlur(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), (5, 5), 0)
    return abs(cv2.Sobel(blurred, cv2.CV_16S, 1, 0)) + abs(cv2.Sobel(blurred, cv2.CV_16S, 0, 1))


def write_edges(random):
    """The edge chain on each top-left corner of one picture, one result after another."""
    rgb = random.integers(0, 256, (21, 140, 3), np.uint8)
    sizes = [(h, w) for h in (1, 2, 3, 4, 5, 8, 21) for w in (1, 2, 3, 4, 5, 15, 16, 17, 63, 64, 65, 140)]
    magnitudes = [magnitude(rgb[:h, :w].copy()) for h, w in sizes]
    masks = [cv2.threshold(each, 60, 255, cv2.THRESH_BINARY)[1] for each in magnitudes]
    save("edges_input", rgb)
    save("edges_sizes", np.array(sizes, np.int32))
    save("edges_magnitudes", np.concatenate([each.ravel() for each in magnitudes]))
    save("edges_masks", np.concatenate([each.ravel() for each in masks]).astype(np.uint8))


def with_each_size_and_border(image, function):
    """OpenCV's filters have no wrapping border and no constant but 0, so for those it pads the image first."""

    def filtered(size, border):
        if border not in (cv2.BORDER_WRAP, cv2.BORDER_CONSTANT):
            return function(image, size, border)
        padded = cv2.copyMakeBorder(image, 3, 3, 3, 3, border, value=BORDER_VALUE)
        return function(padded, size, cv2.BORDER_DEFAULT)[3:-3, 3:-3]

    return np.array([[filtered(size, border) for border in BORDERS] for size in SIZES])


def write_filters(random, dtype):
    """Floats hold whole numbers, so that every sum is exact in any order."""
    name = np.dtype(dtype).name
    low, high = (-1000, 1000) if dtype == np.float32 else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    image = random.integers(low, high + 1, (8, 17)).astype(dtype)
    image[:4, :4] = high
    image[:4, 4:8] = low
    save(f"{name}_input", image)

    def blur(x, size, border):
        return cv2.GaussianBlur(x, (size, size), 0, borderType=border)

    def sobel(x, size, border):
        orders = ((1, 0), (0, 1))
        return np.stack([cv2.Sobel(x, cv2.CV_64F, *order, ksize=size, borderType=border) for order in orders], -1)

    save(f"{name}_gaussian", with_each_size_and_border(image, blur))
    save(f"{name}_sobel", with_each_size_and_border(image, sobel).astype(np.int32))


def write_gray(random, dtype):
    name = np.dtype(dtype).name
    high = np.iinfo(dtype).max
    rgba = random.integers(0, high + 1, (7, 75, 4), dtype)
    rgba[0, :8, :3] = high * np.array(list(np.ndindex(2, 2, 2)))
    save(f"{name}_rgba", rgba)
    save(f"{name}_gray", cv2.cvtColor(rgba, cv2.COLOR_RGBA2GRAY))


def main():
    random = np.random.default_rng(1)
    write_edges(random)
    for dtype in (np.uint8, np.int16, np.uint16, np.float32):
        write_filters(random, dtype)
    for dtype in (np.uint8, np.uint16):
        write_gray(random, dtype)


if __name__ == "__main__":
    main()
