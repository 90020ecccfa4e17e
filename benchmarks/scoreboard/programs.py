"""Builds and runs the benchmark programs. The results of each come back in the form of Google Benchmark's JSON."""

import importlib.util
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCES = Path(__file__).resolve().parent.parent

# Keeps the peers' idle threads from spinning through weft's turn.
ENVIRONMENTS = {
    "vision": {"OMP_WAIT_POLICY": "passive"},
    "products": {"GOMP_SPINCOUNT": "30000", "OPENBLAS_THREAD_TIMEOUT": "20"},
}
PYTHON_MODULES = {
    "networks": ["torch", "timm", "safetensors", "onnx", "onnxscript", "onnxruntime"],
    "photograph": ["cv2", "halide", "numpy"],
    "fourier": ["numpy", "scipy"],
    "sorting": ["numpy"],
    "gpu_table": ["torch", "numpy"],
    "gpu_products": ["torch", "numpy"],
    "gpu_sorts": ["torch", "numpy"],
    "gpu_networks": ["torch", "numpy", "timm", "transformers", "onnxscript"],
    "gpu_vision": ["cv2", "numpy"],
}
# By a word of the CMake variable that is not set.
LIBRARIES = {
    "OPENCV": "OpenCV", "EIGEN": "Eigen", "XTENSOR": "xtensor", "ONEDNN": "oneDNN", "OPENBLAS": "OpenBLAS",
    "OpenMP": "OpenMP", "ORT": "ONNX Runtime", "CUDA": "NPP", "image": "libpng, libjpeg or zlib",
    "safetensors": "nlohmann/json", "opencl": "OpenCL headers", "model": "protozero or FlatBuffers",
}


class Absent(Exception):
    """Something that a benchmark needs is not on this machine."""


class Failed(Exception):
    """A benchmark went wrong, or weft's result is not its peer's."""


def execute(command, environment=None, statuses=(0,)):
    """The program's messages are shown only if it fails."""
    done = subprocess.run(command, env=os.environ | (environment or {}), capture_output=True, text=True, check=False)
    if done.returncode not in statuses:
        raise Failed(f"{Path(command[0]).name} ended with status {done.returncode}\n{done.stdout}{done.stderr}")
    return done


def say(message):
    print(message, file=sys.stderr)


class Programs:
    def __init__(self, build):
        self.folder = build / "benchmarks"
        cache = (build / "CMakeCache.txt").read_text(encoding="utf-8")
        self.cache = dict(re.findall(r"^(\w+):\w+=(.*)(?<!NOTFOUND)$", cache, re.MULTILINE))
        lines = (self.folder / "left_out.txt").read_text(encoding="utf-8").splitlines()
        self.left_out = {name: needs for name, *needs in map(str.split, lines)}

    def require(self, name):
        missing = [LIBRARIES.get(need.split("_")[need.lower().startswith("weft_")], need)
                   for need in self.left_out.get(name, [])]
        if modules := [module for module in PYTHON_MODULES.get(name, []) if not importlib.util.find_spec(module)]:
            missing.append(f"{', '.join(modules)} in Python")
        if name == "fourier" and "WEFT_FFTW_FLOAT" not in self.cache:
            missing.append("FFTW")
        if name == "compile_time" and not self.peer_headers():
            missing = ["Eigen", "xtensor"]
        if missing:
            raise Absent("no " + ", ".join(dict.fromkeys(missing)))

    def peer_headers(self):
        return [self.cache[key] for key in ("WEFT_EIGEN_INCLUDE_DIR", "WEFT_XTENSOR_INCLUDE_DIR") if key in self.cache]

    def build(self, names):
        targets = [f"bench_{name}" for name in names if name != "compile_time"]
        if targets:
            say(f"Building {', '.join(targets)}")
            execute(["cmake", "--build", self.folder.parent, "--target", *targets])

    def gpu_limits(self):
        """The GPU's name, its bytes for each second and its operations for each second."""
        self.require("gpu_limits")
        self.build(["gpu_limits"])
        done = execute([self.folder / "bench_gpu_limits"], statuses=(0, 3))
        if done.returncode == 3:
            raise Absent("OpenCL has none, or WEFT_OPENCL_DEVICE names another device")
        said = dict(line.split(" ", 1) for line in done.stdout.splitlines())
        return {"device": said["device"], "bandwidth": 1e3 * float(said["bytes"]) / float(said["copy"]),
                "peak": 1e3 * float(said["operations"]) / float(said["multiply_add"])}

    def run(self, name, workloads):
        say(f"Timing {name}")
        if name == "compile_time":
            return self.compile_time()
        cases = [workload.case for workload in workloads]
        command = [self.folder / f"bench_{name}"]
        if name.startswith("gpu_") or name == "photograph":
            command = [sys.executable, "-B", SOURCES / f"{name}.py", *command]
            command += cases if name in ("gpu_products", "gpu_networks") else []
        elif name in ("fourier", "sorting"):
            command = [sys.executable, "-B", SOURCES / f"{name}.py", self.folder / f"libbench_{name}.so",
                       f"--benchmark_filter=^({'|'.join(cases)})$"]
        else:
            command.append(f"--benchmark_filter=^({'|'.join(cases)})/(threads:[0-9]+/)?iterations")
        if name == "networks":
            command.append(self.models())
        with tempfile.TemporaryDirectory() as scratch:
            results = Path(scratch, "results.json")
            execute([*command, f"--benchmark_out={results}"], ENVIRONMENTS.get(name))
            text = results.read_text(encoding="utf-8")
        # The file is empty if the program has none of the cases.
        return json.loads(text) if text else {"context": {}, "benchmarks": []}

    def models(self):
        folder, script = self.folder / "models", SOURCES / "networks.py"
        stamp = folder / "complete"
        if not stamp.exists() or stamp.stat().st_mtime < script.stat().st_mtime:
            execute([sys.executable, script, folder])
            stamp.touch()
        return folder

    def compile_time(self):
        # -I keeps the order, so that all use the same xsimd, and is ignored for the system's own folders.
        flags = [f"-I{folder}" for folder in (self.cache["WEFT_XSIMD_INCLUDE_DIR"], *self.peer_headers())]
        done = execute([SOURCES / "compile_time.sh", "statement", *flags], {"CXX": self.cache["CMAKE_CXX_COMPILER"]})
        times = {}
        for name, seconds in map(str.split, done.stdout.splitlines()):
            times.setdefault(f"{name}_us", []).append(1e6 * float(seconds))
        medians = {key: statistics.median(values) for key, values in times.items()}
        return {"context": {}, "benchmarks": [{"name": "statement"} | medians]}
