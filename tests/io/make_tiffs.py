#!/usr/bin/env python3
"""Writes fixtures/tiffs/, in which each sample follows from its position. Needs NumPy and tifffile."""

from pathlib import Path

import numpy as np
import tifffile

FOLDER = Path(__file__).parent / "fixtures" / "tiffs"


def main():
    FOLDER.mkdir(exist_ok=True)
    ramp = np.arange(18 * 19 * 3).reshape(18, 19, 3)
    planes = ramp.transpose(2, 0, 1).astype(np.uint16)
    options = {"photometric": "rgb", "compression": "zlib", "predictor": True, "byteorder": ">"}
    tifffile.imwrite(FOLDER / "tiled_planes.tif", planes, planarconfig="separate", tile=(16, 16), **options)
    with tifffile.TiffWriter(FOLDER / "pages.tif", bigtiff=True) as pages:
        pages.write(np.arange(15, dtype=np.float32).reshape(5, 3), rowsperstrip=2)
        pages.write(np.arange(33).reshape(3, 11) % 3 == 0, photometric="minisblack")


if __name__ == "__main__":
    main()
