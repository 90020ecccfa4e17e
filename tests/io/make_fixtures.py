#!/usr/bin/env python3
"""Writes the files under fixtures/ with NumPy, Pillow and OpenCV.

Beside each picture is a .npy file of the same stem, with the pixels that Pillow or OpenCV reads from it.

It does not write released/, which weft 0.1 saved, nor the pictures mask.png, raw12.pgm, restart_*.jpg and end_padded.jpg.
"""

import csv
import io
import struct
import zipfile
import zlib
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

FIXTURES = Path(__file__).parent / "fixtures"
RANDOM = np.random.RandomState(1)
HEIGHT, WIDTH = 9, 11
ORIENTATION = 0x112


def write_arrays(folder):
    def save(name, array, version=None):
        with open(folder / f"{name}.npy", "wb") as file:
            np.lib.format.write_array(file, array, version=version)

    for dtype in map(np.dtype, "i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8".split()):
        if dtype.kind == "f":
            values = np.array([[-1.5, -0.0, 2.0**-24], [65504, np.inf, np.nan]], dtype)
        else:
            values = np.array([[np.iinfo(dtype).min, 0, 1], [2, 100, np.iinfo(dtype).max]], dtype)
        save(dtype.name, values)
        if dtype.itemsize > 1:
            save(f"{dtype.name}_big", values.astype(dtype.newbyteorder(">")))
    save("bool", np.array([0, 1, 1], bool))
    save("bool_bytes", np.array([0, 2, 255], np.uint8).view(bool))
    save("tenths", np.array([0.1, 1e300, -1e-300]))

    counting = np.arange(24, dtype=np.int16).reshape(2, 3, 4)
    for major in (1, 2, 3):
        save(f"version{major}", counting, (major, 0))
    save("fortran", np.asfortranarray(counting))
    save("fortran_big", np.asfortranarray(counting).astype(">i2"))
    save("rank0", np.array(7, np.int16))
    save("rank8", counting.reshape(1, 2, 1, 3, 1, 2, 2, 1))
    save("empty", np.zeros((2, 0, 3), np.int16))

    pairs = counting[..., 0::2] + 1j * counting[..., 1::2]
    save("complex", pairs.astype("c8"))
    save("complex_fortran_big", np.asfortranarray(pairs).astype(">c16"))
    # The fixtures hold x86-64's long double, whose last six bytes are padding.
    for name, array in (("extended", counting.astype(np.longdouble)), ("complex_extended", pairs.astype(np.clongdouble))):
        array.view(np.uint8).reshape(-1, 16)[:, 10:] = 0
        save(name, array)

    save("rank9", np.zeros((1,) * 9, np.int16))
    save("object", np.array([None]))
    save("structured", np.zeros(1, [("x", "f4"), ("y", "i2")]))
    save("strings", np.array(["a"]))
    save("dates", np.zeros(1, "datetime64[s]"))


class Pipe(io.RawIOBase):
    """A file that cannot seek, for which each member's sizes are written after it."""

    def __init__(self):
        self.data = b""

    def write(self, data):
        self.data += bytes(data)
        return len(data)


def write_archives(folder):
    counting = np.arange(24, dtype=np.int16).reshape(2, 3, 4)
    named = {"fortran": np.asfortranarray(counting).astype(">f8"), "größe/0": np.float32(1.5), "words": np.array(["a"])}
    np.savez(folder / "stored.npz", counting, **named)
    np.savez_compressed(folder / "compressed.npz", counting, **named)
    pipe = Pipe()
    np.savez_compressed(pipe, counting, **named)
    (folder / "piped.npz").write_bytes(pipe.data)
    np.savez(folder / "nothing.npz")
    np.savez_compressed(folder / "zeros.npz", zeros=np.zeros(2**22, np.uint8))
    # With this limit, a small archive takes the form of one beyond 2 GiB.
    limit, zipfile.ZIP64_LIMIT = zipfile.ZIP64_LIMIT, 8
    np.savez_compressed(folder / "zip64.npz", counting, **named)
    zipfile.ZIP64_LIMIT = limit


def write_tables(folder):
    table = np.array([[1, -2.5, 1000], [0.125, 0, 3e6]])
    np.savetxt(folder / "numpy.txt", table, header="x y z", footer="the end")
    np.savetxt(folder / "aligned.txt", table, fmt="%14.3f")
    names = ["x", "y", "z"]

    def save(name, rows, encoding, **dialect):
        with open(folder / name, "w", newline="", encoding=encoding) as file:
            csv.writer(file, **dialect).writerows(rows)

    grouped = [[f"{value:,}" for value in row] for row in table]
    german = [[cell.translate(str.maketrans(",.", ".,")) for cell in row] for row in grouped]
    titles = [['Run "B",\nin °C', "", ""], ["Year", 2024, ""], ["", "", ""]]
    save("titled.csv", [*titles, names, *grouped, ["", "", ""]], "utf-8-sig")
    save("german.csv", [*titles, names, *german], "cp1252", delimiter=";")
    save("unicode.txt", [*titles, names, *table], "utf-16", delimiter="\t")
    save("quoted.csv", [names, *german], "ascii", quoting=csv.QUOTE_ALL, lineterminator="\r")


def noise(channels, depth=8):
    return RANDOM.randint(0, 2**depth, (HEIGHT, WIDTH, channels)).astype(np.uint16 if depth == 16 else np.uint8)


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(samples, color_type, depth, extra=b"", interlaced=False, size=(WIDTH, HEIGHT)):
    """Neither library writes every form of PNG, so the files are assembled here and only read by them."""

    def packed(row):
        if depth >= 8:
            return row.astype(f">u{depth // 8}").tobytes()
        return np.packbits(np.unpackbits(row, axis=1)[:, 8 - depth :]).tobytes()

    adam7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]
    passes = [samples[y::dy, x::dx] for y, x, dy, dx in adam7] if interlaced else [samples]
    rows = b"".join(b"\0" + packed(row) for image in passes for row in image)
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", *size, depth, color_type, 0, 0, interlaced))
    return b"\x89PNG\r\n\x1a\n" + header + extra + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def read_with_pillow(path, mode):
    return np.asarray(ImageOps.exif_transpose(Image.open(path)).convert(mode))


def read_with_opencv(path):
    pixels = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    return pixels if pixels.ndim == 2 else np.ascontiguousarray(pixels[..., [2, 1, 0, 3][: pixels.shape[2]]])


def write_pngs(folder):
    def save(name, mode, data):
        path = folder / f"{name}.png"
        path.write_bytes(data)
        pixels = read_with_pillow(path, mode) if mode else read_with_opencv(path)
        np.save(path.with_suffix(".npy"), pixels)
        return pixels

    gray, rgb, palette, gray_alpha, rgba = 0, 2, 3, 4, 6
    for depth in (1, 2, 4, 8):
        save(f"gray{depth}", "L", png(noise(1, depth), gray, depth))
    colors = chunk(b"PLTE", RANDOM.bytes(3 * 16))
    save("palette", "RGB", png(noise(1, 4), palette, 4, colors))
    save("palette_trns", "RGBA", png(noise(1, 4), palette, 8, colors + chunk(b"tRNS", RANDOM.bytes(5))))
    save("gray_alpha", "RGBA", png(noise(2), gray_alpha, 8))
    save("gray_trns", "RGBA", png(noise(1, 2), gray, 8, chunk(b"tRNS", struct.pack(">H", 2))))
    save("rgb_trns", "RGBA", png(noise(3, 1), rgb, 8, chunk(b"tRNS", struct.pack(">3H", 1, 0, 1))))
    save("rgba", "RGBA", png(noise(4), rgba, 8))
    save("interlaced", "RGB", png(noise(3), rgb, 8, interlaced=True))
    save("interlaced_gray2", "L", png(noise(1, 2), gray, 2, interlaced=True))
    save("gamma", "RGB", png(noise(3), rgb, 8, chunk(b"gAMA", struct.pack(">I", 100000))))
    save("gray16", None, png(noise(1, 16), gray, 16))
    save("rgba16", None, png(noise(4, 16), rgba, 16, interlaced=True))
    for name, mode, depth in (("rgb", "RGB", 8), ("rgb16", None, 16)):
        pixels = save(name, mode, png(noise(3, depth), rgb, depth))
        np.save(folder / f"{name}_as_gray.npy", cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))
    little_endian_exif = b"II*\0" + struct.pack("<IHHHIHHI", 8, 1, ORIENTATION, 3, 1, 6, 0, 0)
    save("turned", "RGB", png(noise(3), rgb, 8, chunk(b"eXIf", little_endian_exif)))
    (folder / "huge.png").write_bytes(png(noise(3), rgb, 8, size=(1000000, 1000000)))


def write_jpegs(folder):
    def save(name, image, **options):
        path = folder / f"{name}.jpg"
        image.save(path, **options)
        np.save(path.with_suffix(".npy"), read_with_pillow(path, "L" if image.mode == "L" else "RGB"))

    color = Image.fromarray(noise(3))
    save("baseline", color, subsampling="4:2:0")
    save("progressive", color, progressive=True, subsampling="4:4:4")
    save("gray", color.convert("L"))
    save("cmyk", Image.frombytes("CMYK", color.size, noise(4).tobytes()))
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[ORIENTATION] = orientation
        save(f"orientation{orientation}", color, exif=exif, optimize=True)
    for quality in (30, 95):
        save(f"rgb_quality{quality}", Image.open(folder / "rgb.png"), quality=quality)


def write_pnms(folder):
    """OpenCV writes the plain forms and 16-bit colour, and Pillow the rest."""
    for extension, channels, depth in (("pbm", 1, 1), ("pgm", 1, 8), ("ppm", 3, 8), ("pgm", 1, 16), ("ppm", 3, 16)):
        pixels = noise(channels, depth).squeeze() * (255 if depth == 1 else 1)
        stem = folder / f"{extension}{depth}"
        np.save(stem.with_suffix(".npy"), pixels)
        bgr = pixels[..., ::-1] if channels == 3 else pixels
        cv2.imwrite(f"{stem}.pnm" if depth > 1 else f"{stem}.pbm", bgr, [cv2.IMWRITE_PXM_BINARY, 0])
        if depth == 1:
            stem.with_suffix(".pbm").rename(stem.with_suffix(".pnm"))
        if (channels, depth) == (3, 16):
            cv2.imwrite(f"{stem}.{extension}", bgr)
        else:
            Image.fromarray(pixels != 0 if depth == 1 else pixels).save(f"{stem}.{extension}")
    for name, white in (("white101", 101), ("white1023", 1023)):
        path = folder / f"{name}.pgm"
        samples = RANDOM.randint(0, white + 1, (HEIGHT, WIDTH)).astype(">u2" if white > 255 else "u1")
        path.write_bytes(f"P5 # a comment\n{WIDTH}\t{HEIGHT}\n#another\n{white}\n".encode() + samples.tobytes())
        np.save(path.with_suffix(".npy"), np.asarray(Image.open(path)).astype(samples.dtype.newbyteorder("=")))


if __name__ == "__main__":
    writers = [("arrays", write_arrays), ("archives", write_archives), ("tables", write_tables)]
    for subfolder, write in writers + [("images", write) for write in (write_pngs, write_jpegs, write_pnms)]:
        (FIXTURES / subfolder).mkdir(parents=True, exist_ok=True)
        write(FIXTURES / subfolder)
