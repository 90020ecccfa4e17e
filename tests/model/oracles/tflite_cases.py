"""Compares weft-run with LiteRT's reference kernels, on the models of tflite_models.py or on model files.

Integer results must be equal. Floats may differ by 2e-5 of the largest expected magnitude, or by 2e-4 for a model file.
With --save FOLDER, each NAME.tflite lies there beside NAME.inputs.npz, NAME.expected.npz and NAME.runs, if it is run
more than once. --load FOLDER then needs only NumPy, so it serves machines without LiteRT.
"""

import argparse
import pathlib
import re
import shlex
import subprocess
import sys
import tempfile
import zlib

import numpy as np


def oracle(name, content, inputs, runs):
    """The inputs and the outputs of the last run, by name. Inputs that are not given are random."""
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    # Only LiteRT's default delegate has MediaPipe's operator, and the reference LRN lacks the last tap of its window.
    takes_default = b"Convolution2DTransposeBias" in content or "LOCAL_RESPONSE" in name
    resolver = OpResolverType.AUTO if takes_default else OpResolverType.BUILTIN_REF
    interpreter = Interpreter(model_content=content, experimental_op_resolver_type=resolver, num_threads=1)
    interpreter.allocate_tensors()
    details = interpreter.get_input_details()
    inputs = [random_input(detail) for detail in details] if inputs is None else inputs
    for _ in range(runs):
        for detail, data in zip(details, inputs):
            interpreter.set_tensor(detail["index"], data)
        interpreter.invoke()
    return ({detail["name"]: data for detail, data in zip(details, inputs)},
            {detail["name"]: interpreter.get_tensor(detail["index"]) for detail in interpreter.get_output_details()})


def random_input(detail):
    rng = np.random.default_rng(0)
    if np.issubdtype(detail["dtype"], np.floating):
        return rng.random(detail["shape"]).astype(detail["dtype"])
    limits = np.iinfo(detail["dtype"])
    return rng.integers(limits.min, limits.max, detail["shape"], detail["dtype"], endpoint=True)


def save(folder, name, content, inputs, runs):
    inputs, expected = oracle(name, content, inputs, runs)
    (folder / f"{name}.tflite").write_bytes(content)
    np.savez(folder / f"{name}.inputs.npz", **inputs)
    np.savez(folder / f"{name}.expected.npz", **expected)
    if runs > 1:
        (folder / f"{name}.runs").write_text(str(runs))
    return name


def save_cases(folder, is_wanted):
    from tflite_builder import serialize
    from tflite_models import all_cases

    return [save(folder, case.name, serialize(case.graphs, case.trailing_buffers),
                 [tensor.data for tensor in case.graphs[0].inputs], case.runs)
            for case in all_cases() if is_wanted(case.name)]


def difference(actual, expected, tolerance):
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"{actual.dtype} {actual.shape}, not {expected.dtype} {expected.shape}"
    if np.issubdtype(expected.dtype, np.floating):
        largest = np.abs(expected[np.abs(expected) < 1e38]).max(initial=0)
        is_wrong = ~np.isclose(actual, expected, rtol=0, atol=tolerance * largest, equal_nan=True)
    else:
        is_wrong = actual != expected
    if not is_wrong.any():
        return None
    first = tuple(np.argwhere(is_wrong)[0].tolist())
    return f"{is_wrong.sum()} of {is_wrong.size} differ; {first} is {actual[first]}, not {expected[first]}"


def check(command, folder, name, output):
    """Says what is wrong, or nothing."""
    runs = folder / f"{name}.runs"
    warm_up = ["--warm-up", str(int(runs.read_text()) - 1)] if runs.exists() else []
    done = subprocess.run([*command, folder / f"{name}.tflite", "--inputs", folder / f"{name}.inputs.npz",
                           "--output", output, *warm_up], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        return f"exit status {done.returncode}: {done.stderr.strip()}"
    tolerance = 2e-4 if name.startswith("model-") else 2e-5
    with np.load(output) as actual, np.load(folder / f"{name}.expected.npz") as expected:
        problems = {key: difference(actual[key], expected[key], tolerance) for key in expected}
    return "; ".join(f"{key}: {problem}" for key, problem in problems.items() if problem)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("runner", nargs="?", help="the command of weft-run, after any emulator; without it, only save")
    parser.add_argument("--models", nargs="+", type=pathlib.Path, help="check these files, over three runs")
    parser.add_argument("--opencl", action="store_true")
    parser.add_argument("--only", default="", metavar="REGEX", help="the cases whose names match")
    parser.add_argument("--sample", type=int, default=1, metavar="N", help="about one case in N")
    parser.add_argument("--save", type=pathlib.Path, metavar="FOLDER")
    parser.add_argument("--load", type=pathlib.Path, metavar="FOLDER")
    options = parser.parse_args()

    def is_wanted(name):
        return re.search(options.only, name) and zlib.crc32(name.encode()) % options.sample == 0

    with tempfile.TemporaryDirectory() as scratch:
        folder = options.load or options.save or pathlib.Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        if options.load:
            names = [path.stem for path in sorted(folder.glob("*.tflite")) if is_wanted(path.stem)]
        elif options.models:
            names = [save(folder, "model-" + path.stem, path.read_bytes(), None, 3) for path in options.models]
        else:
            names = save_cases(folder, is_wanted)
        if not options.runner:
            print(f"{len(names)} cases are in {folder}")
            return 0
        command = shlex.split(options.runner) + ["--opencl"] * options.opencl
        failures = 0
        for name in names:
            if problem := check(command, folder, name, pathlib.Path(scratch) / "output.npz"):
                failures += 1
                print(f"{name}: {problem}", flush=True)
    print(f"{len(names) - failures} of {len(names)} TFLite cases agree with LiteRT")
    return 1 if failures or not names else 0


if __name__ == "__main__":
    sys.exit(main())
