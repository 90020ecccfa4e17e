"""The hardware and the versions that the figures belong to."""

import re
from pathlib import Path

from page import processor, read
from programs import execute

# The cache entry of a library's folder, the headers that may hold its version, and the prefix of the macros.
HEADERS = {
    "xsimd": ("WEFT_XSIMD_INCLUDE_DIR", ["xsimd/config/xsimd_config.hpp"], "XSIMD"),
    "Eigen": ("WEFT_EIGEN_INCLUDE_DIR", ["Eigen/Version", "Eigen/src/Core/util/Macros.h"], "EIGEN"),
    "xtensor": ("WEFT_XTENSOR_INCLUDE_DIR", ["xtensor/core/xtensor_config.hpp", "xtensor/xtensor_config.hpp"],
                "XTENSOR"),
}


def header_version(cache, library):
    key, headers, prefix = HEADERS[library]
    text = "".join(read(Path(cache[key], header)) for header in headers) if key in cache else ""
    numbers = re.findall(rf"#define {prefix}_(?:VERSION_[A-Z]+|[A-Z]+_VERSION) (\d+)", text)
    # Eigen 5 keeps the 3 of its older numbering in front.
    return ".".join(numbers[-3:])


def peer_versions(context):
    """Those that a program added to its context."""
    peers = "OpenCV", "oneDNN", "OpenBLAS", "ONNX Runtime", "PyTorch", "OpenCV for Python", "Halide", "NumPy", "SciPy"
    return {peer: re.search(r"\d[\w.+]*", context[peer])[0] for peer in peers if peer in context}


def describe(programs, names, versions, gpu, load):
    """Sentences to go under the table."""
    libraries = HEADERS if {"table", "expressions", "small", "compile_time"} & set(names) else ["xsimd"]
    versions = {library: header_version(programs.cache, library) for library in libraries} | versions
    compiler = execute([programs.cache["CMAKE_CXX_COMPILER"], "--version"]).stdout.splitlines()[0]
    software = [compiler, *(f"{name} {number}" for name, number in versions.items() if number)]
    notes = [f"CPU: {processor()}; load average {load:.1f} at the start.", f"Versions: {', '.join(software)}."]
    if any(not name.startswith("gpu") for name in names):
        notes.append("A CPU's bandwidth is that of a loop that only reads and writes as many bytes on as many threads, "
                     "so it is a cache's where they fit one.")
    if gpu:
        notes.append(f"GPU: {gpu['device']}. Its bandwidth is its memory's, though a 4K output can stay in its cache.")
    if "gpu" in names:
        notes.append("NPP rounds and pads differently, so its rows check weft's result against weft's on the CPU.")
    if {"products", "networks", "gpu_networks"} & set(names):
        notes.append("Operations are those of a direct convolution, so Winograd's algorithm can exceed 100%.")
    return notes
