#!/usr/bin/env python3
"""Writes vision_*.npy, OpenCV's results for camera.cpp, contrast.cpp and shapes.cpp. Needs NumPy and OpenCV 5."""

from pathlib import Path

import cv2
import numpy as np

DATA = Path(__file__).parent
CAMERA = np.array([[60, 0, 34.5], [0, 62, 9.25], [0, 0, 1]])
NEW_CAMERA = np.array([[50, 0.5, 30], [0, 51, 8], [0, 0, 1]])
DISTORTION = np.array([-0.28, 0.09, 0.002, -0.001, -0.01, 0.02, 0.01, 0.003, 0.002, -0.001, 0.001, 0.003, 0.02, -0.03])


def save(name, array):
    np.save(DATA / f"vision_{name}.npy", np.ascontiguousarray(array))


def write_camera(rgb, gray, deep):
    hsv = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV)
    save("hsv", hsv)
    save("from_hsv", cv2.cvtColor(rgb, cv2.COLOR_HSV2RGB))
    codes = (cv2.COLOR_BayerRGGB2RGB, cv2.COLOR_BayerGRBG2RGB, cv2.COLOR_BayerGBRG2RGB, cv2.COLOR_BayerBGGR2RGB)
    save("demosaic", [cv2.cvtColor(gray[:6], code) for code in codes])
    save("demosaic_deep", cv2.cvtColor(deep[:5], codes[1]))
    save("letterbox", cv2.copyMakeBorder(cv2.resize(gray, (24, 7)), 4, 5, 0, 0, cv2.BORDER_CONSTANT, value=114))
    maps = [
        cv2.initUndistortRectifyMap(CAMERA, DISTORTION[:5], None, CAMERA, (71, 21), cv2.CV_32FC1),
        cv2.initUndistortRectifyMap(CAMERA, DISTORTION, None, NEW_CAMERA, (71, 21), cv2.CV_32FC1),
        cv2.fisheye.initUndistortRectifyMap(CAMERA, DISTORTION[:4], np.eye(3), CAMERA, (71, 21), cv2.CV_32FC1),
    ]
    save("undistort", [cv2.remap(gray, *each, cv2.INTER_LINEAR) for each in maps])


def write_contrast(rgb, gray, deep):
    save("otsu", [cv2.threshold(each, 0, 1, cv2.THRESH_OTSU)[0] for each in (gray, deep)])
    box = cv2.adaptiveThreshold(gray, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, 15, 5)
    gaussian = cv2.adaptiveThreshold(gray, 7, cv2.ADAPTIVE_THRESH_GAUSSIAN_C, cv2.THRESH_BINARY_INV, 11, -2)
    save("adaptive", [box, gaussian])
    save("bilateral", cv2.bilateralFilter(rgb, 5, 30, 3))
    save("bilateral_float", cv2.bilateralFilter(gray[:4].astype(np.float32), 0, 50, 3.2))
    save("clahe", [cv2.createCLAHE(2, (8, 8)).apply(gray), cv2.createCLAHE(9, (2, 3)).apply(gray)])
    save("clahe_deep", cv2.createCLAHE(0, (2, 1)).apply(deep))
    save("match", [cv2.matchTemplate(rgb, rgb[2:19, 9:60].copy(), method) for method in range(6)])


def in_raster_order(count, labels, stats, centroids):
    _, firsts = np.unique(labels, return_index=True)
    order = np.array([0] + sorted(range(1, count), key=lambda label: firsts[label]))
    return np.argsort(order)[labels].astype(np.uint8), np.hstack([stats, centroids])[order]


def write_shapes(gray, random):
    mask = ((gray > 90) ^ (random.random(gray.shape) < 0.08)).astype(np.uint8)
    mask[3:12, 60:69] = np.pad(np.pad(np.ones((3, 3)), 1), 2, constant_values=1)
    save("mask", mask)
    for connectivity in (4, 8):
        labels, table = in_raster_order(*cv2.connectedComponentsWithStats(mask, connectivity=connectivity))
        save(f"labels_{connectivity}", labels)
        save(f"regions_{connectivity}", table)
    for name, mode, method in (
        ("outer", cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE),
        ("nested", cv2.RETR_TREE, cv2.CHAIN_APPROX_NONE),
    ):
        contours, links = cv2.findContours(mask, mode, method)
        rows = [(i, links[0, i, 3], *point) for i, points in enumerate(contours) for point in points.reshape(-1, 2)]
        save(f"contours_{name}", np.array(rows, np.int8))
    canvas = np.zeros((21, 40, 3), np.uint8)
    cv2.circle(canvas, (33, 4), 7, (9, 9, 9), cv2.FILLED)
    cv2.rectangle(canvas, (20, 9), (17, 30), (4, 5, 6), cv2.FILLED)
    cv2.rectangle(canvas, (5, 4), (26, 16), (0, 200, 0), 3)
    cv2.rectangle(canvas, (-2, 1), (12, 12), (1, 2, 3))
    cv2.circle(canvas, (10, 13), 9, (0, 0, 70))
    cv2.line(canvas, (45, -3), (-6, 19), (255, 0, 0))
    cv2.line(canvas, (30, 20), (36, 2), (255, 0, 0))
    save("drawing", canvas)


def main():
    random = np.random.default_rng(1)
    photograph = cv2.imread(str(DATA.parents[2] / "examples/data/coffee.png"))
    rgb = photograph[60:333:13, 20:588:8, ::-1].copy()
    rgb[0] = random.integers(0, 256, rgb[0].shape)
    gray = rgb[..., 1].copy()
    deep = rgb[..., 0].astype(np.uint16) * 256 + rgb[..., 1]
    save("rgb", rgb)
    write_camera(rgb, gray, deep)
    write_contrast(rgb, gray, deep)
    write_shapes(gray, random)


if __name__ == "__main__":
    main()
