"""Compares weft-run with ONNX Runtime and with LiteRT's reference kernels, on published models or on your own files.

Without files, it gets the models of published_models.py from Hugging Face and PyPI. Integer outputs must be equal. A
float may differ by 1e-4 of its output's largest magnitude, or by three times what the oracle's results differ among
themselves, if that is more: when it optimises differently or, for a quantised ONNX model, when the last bits of its
constants change. Needs the packages of requirements.txt.

The inputs of your own files are photographs, random numbers, token ids or masks, as their shapes, types and names
suggest. Each file runs at two sizes of its unknown axes, unless --shape or --axis gives them.
"""

import argparse
import pathlib
import re
import subprocess
import sys
import tempfile
import time

import numpy as np
import onnx
import onnxruntime
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from published_models import PUBLISHED, photographs

TOLERANCE = 1e-4


class OnnxOracle:
    def __init__(self, model, level="ORT_DISABLE_ALL"):
        self.model = model
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, level)
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        # Without VNNI, its sums of signed weights would saturate.
        options.add_session_config_entry("session.x64quantprecision", "1")
        self.session = onnxruntime.InferenceSession(model, options)

    def variants(self):
        """Oracles that differ from this one only in their rounding."""
        yield OnnxOracle(self.model, "ORT_ENABLE_ALL")
        # A float's last bit decides a near tie between two integers, and later layers multiply that one step. So the
        # constants are moved by about as much as two float kernels differ. Whole numbers may be exponents.
        rng = np.random.default_rng(0)
        for _ in range(8):
            model = onnx.load(self.model)
            if not any(node.op_type.endswith("QuantizeLinear") for node in model.graph.node):
                return
            for tensor in model.graph.initializer:
                if tensor.data_type == onnx.TensorProto.FLOAT:
                    values = onnx.numpy_helper.to_array(tensor)
                    factors = 1 + rng.uniform(-1e-6, 1e-6, values.shape) * (values != np.rint(values))
                    tensor.CopyFrom(onnx.numpy_helper.from_array(np.asarray(values * factors, np.float32), tensor.name))
            yield OnnxOracle(model.SerializeToString())

    def inputs(self):
        """The name, type and shape of each. An unknown axis is its name, or None."""
        names = {"float": "float32", "double": "float64"}
        return [(i.name, np.dtype(names.get(i.type[7:-1], i.type[7:-1])), i.shape) for i in self.session.get_inputs()]

    def run(self, inputs):
        return dict(zip((output.name for output in self.session.get_outputs()), self.session.run(None, inputs)))


class TfliteOracle:
    def __init__(self, path, resolver="BUILTIN_REF"):
        self.path, self.content = path, path.read_bytes()
        # Only the default delegate has MediaPipe's operator.
        self.resolver = OpResolverType["AUTO" if b"Convolution2DTransposeBias" in self.content else resolver]

    def variants(self):
        yield TfliteOracle(self.path, "AUTO")

    def inputs(self):
        return [(i["name"], np.dtype(i["dtype"]), [None if n < 0 else n for n in i["shape_signature"].tolist()])
                for i in Interpreter(model_content=self.content).get_input_details()]

    def run(self, inputs):
        """Starts from the initial state, as weft-run does."""
        interpreter = Interpreter(model_content=self.content, experimental_op_resolver_type=self.resolver)
        for detail in interpreter.get_input_details():
            if tuple(detail["shape"]) != inputs[detail["name"]].shape:
                interpreter.resize_tensor_input(detail["index"], inputs[detail["name"]].shape)
        interpreter.allocate_tensors()
        for detail in interpreter.get_input_details():
            interpreter.set_tensor(detail["index"], inputs[detail["name"]])
        interpreter.invoke()
        return {detail["name"]: interpreter.get_tensor(detail["index"]) for detail in interpreter.get_output_details()}


def relative_error(actual, expected):
    """Infinite if there are NaNs or infinities in different places."""
    is_finite = np.isfinite(expected)
    if actual.shape != expected.shape or not np.array_equal(np.where(np.isfinite(actual), 0, actual),
                                                            np.where(is_finite, 0, expected), equal_nan=True):
        return np.inf
    actual, expected = actual[is_finite].astype(np.float64), expected[is_finite].astype(np.float64)
    return np.abs(actual - expected).max(initial=0) / max(np.abs(expected).max(initial=0), 1e-30)


class Comparison:
    """Calling it runs both sides on the inputs, or weft on inputs of its own, and returns the outputs of both."""

    def __init__(self, name, path, command, scratch):
        self.name, self.path, self.command, self.scratch = name, path, command, scratch
        self.oracle = (TfliteOracle if path.suffix == ".tflite" else OnnxOracle)(path)
        self.failures = 0

    def run_weft(self, inputs):
        given, taken = self.scratch / "inputs.npz", self.scratch / "outputs.npz"
        np.savez(given, **inputs)
        done = subprocess.run([*self.command, self.path, "--inputs", given, "--output", taken], text=True,
                              capture_output=True, check=False)
        if done.returncode != 0:
            raise ChildProcessError(f"exit status {done.returncode}: {done.stderr.strip()}")
        with np.load(taken) as outputs:
            return dict(outputs)

    def judge(self, name, actual, expected, inputs):
        """Whether an output passes, its error, and a remark."""
        if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
            return False, np.inf, f"{actual.dtype} {actual.shape}, not {expected.dtype} {expected.shape}"
        error = relative_error(actual, expected)
        if expected.dtype.kind != "f":
            count = np.count_nonzero(actual != expected)
            return count == 0, error, f"{count} of {expected.size} integers differ" if count else ""
        if error <= TOLERANCE:
            return True, error, ""
        spread = 0
        for variant in self.oracle.variants():
            spread = max(spread, np.nan_to_num(relative_error(variant.run(inputs)[name], expected), posinf=0))
            if error <= 3 * spread:
                break
        return error <= 3 * spread, error, f"the oracle differs from itself by {spread:.1e}"

    def __call__(self, inputs, own_inputs=None):
        expected = self.oracle.run(inputs)
        start = time.monotonic()
        actual = self.run_weft(own_inputs or inputs)
        seconds = time.monotonic() - start
        verdicts = {name: self.judge(name, actual[name], expected[name], inputs) for name in expected}
        passed = all(verdict[0] for verdict in verdicts.values())
        self.failures += not passed
        shape = np.shape(next(iter(inputs.values()), 0))
        print(f"{'ok' if passed else 'FAILED':7}{self.name:33} {str(shape):20}",
              f"{max(verdict[1] for verdict in verdicts.values()):7.1e} {seconds:5.1f} s",
              *(f" {name}: {verdict[2]}" for name, verdict in verdicts.items() if verdict[2]), flush=True)
        return expected, actual


def guessed_input(name, dtype, shape, rng):
    if len(shape) == 4 and {shape[1], shape[3]} & {1, 3} and dtype.name in ("float32", "float16", "uint8", "int8"):
        order = (0, 3, 1, 2) if shape[1] in (1, 3) else (0, 1, 2, 3)
        count, height, width, channels = (shape[order.index(axis)] for axis in range(4))
        pixels = photographs(count, height, width)[..., :channels].transpose(order)
        return (pixels / 127.5 - 1 if dtype.kind == "f" else pixels + float(np.iinfo(dtype).min)).astype(dtype)
    if dtype.kind == "f":
        return rng.standard_normal(shape).astype(dtype)
    if dtype.kind == "b" or re.search("mask|type", name):
        return np.ones(shape, dtype)
    low, high = (np.iinfo(dtype).min, np.iinfo(dtype).max) if dtype.itemsize <= 2 else (1, 99)
    return rng.integers(low, high, shape, dtype, endpoint=True)


def check_own_file(compare, options):
    rng = np.random.default_rng(0)
    declared = compare.oracle.inputs()
    seen = []
    for run, (batch, sides, length) in enumerate([(1, (256, 320), 17), (2, (192, 160), 40)]):
        def given(pairs, name):
            found = [value for key, _, value in (pair.rpartition("=") for pair in pairs) if key == name]
            return [int(n) for n in found[min(run, len(found) - 1)].split(",") if n] if found else None

        def extent(shape, axis):
            if isinstance(shape[axis], int):
                return shape[axis]
            usual = batch if axis == 0 else sides[axis % 2] if len(shape) == 4 else length
            return (given(options.axis, shape[axis]) or [usual])[0]

        shapes = [given(options.shape, name) or [extent(shape, axis) for axis in range(len(shape))]
                  for name, _, shape in declared]
        if shapes not in seen:
            seen.append(shapes)
            compare({name: guessed_input(name, dtype, shape, rng) for (name, dtype, _), shape in zip(declared, shapes)})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("runner", help="the path of weft-run")
    parser.add_argument("files", nargs="*", type=pathlib.Path, help="ONNX or TFLite files")
    parser.add_argument("--opencl", action="store_true")
    parser.add_argument("--only", default="", metavar="REGEX", help="the models whose names match")
    parser.add_argument("--shape", action="append", default=[], metavar="INPUT=1,3,480,640",
                        help="an input's shape; give it again for the second run")
    parser.add_argument("--axis", action="append", default=[], metavar="NAME=N", help="the same for a named axis")
    options = parser.parse_intermixed_args()
    models = [(path.name, lambda path=path: path, lambda compare: check_own_file(compare, options))
              for path in options.files] or PUBLISHED
    models = [model for model in models if re.search(options.only, model[0])]
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        for name, find, check in models:
            compare = Comparison(name, find(), [options.runner] + ["--opencl"] * options.opencl, pathlib.Path(scratch))
            try:
                check(compare)
            except ChildProcessError as error:
                compare.failures += 1
                print(f"FAILED {name}: {error}", flush=True)
            failures += compare.failures > 0
    print(f"{len(models) - failures} of {len(models)} models agree with their oracles")
    return 1 if failures or not models else 0


if __name__ == "__main__":
    sys.exit(main())
