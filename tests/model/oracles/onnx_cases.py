"""Runs the node cases of the installed onnx wheel through weft-run.

Fails unless the cases that fail are those of onnx_failures.txt. Needs numpy and onnx.
"""

import argparse
import collections
import pathlib
import re
import subprocess
import sys
import tempfile
import warnings

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

WEFT_TYPES = {getattr(TensorProto, name) for name in
              "BOOL INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 UINT64 FLOAT16 BFLOAT16 FLOAT DOUBLE".split()}
BFLOAT16 = helper.tensor_dtype_to_np_dtype(TensorProto.BFLOAT16)


def parse_options(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("runner", help="the path of weft-run")
    parser.add_argument("--opencl", action="store_true")
    parser.add_argument("--only", default="", metavar="REGEX", help="run the cases whose names contain this")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="run every n-th case")
    parser.add_argument("--save", type=pathlib.Path, metavar="FOLDER",
                        help="keep model.onnx, inputs.npz and expected.npz in a folder for each case")
    return parser.parse_args()


def chosen(cases, options):
    return [case for case in cases if re.search(options.only, case.name)][::options.every]


def with_bfloat16_as_bits(model):
    """NumPy's files have no bfloat16, so such inputs and outputs pass as uint16."""
    graph = model.graph

    def rename(graph, old, new):
        for node in graph.node:
            node.input[:] = [new if name == old else name for name in node.input]
            node.output[:] = [new if name == old else name for name in node.output]
            for attribute in node.attribute:
                rename(attribute.g, old, new)

    for values, is_input in (graph.input, True), (graph.output, False):
        for value in values:
            if value.type.tensor_type.elem_type == TensorProto.BFLOAT16:
                value.type.tensor_type.elem_type = TensorProto.UINT16
                inner = value.name + "/bfloat16"
                rename(graph, value.name, inner)
                if is_input:
                    graph.node.insert(0, helper.make_node("BitCast", [value.name], [inner], to=TensorProto.BFLOAT16))
                else:
                    graph.node.append(helper.make_node("BitCast", [inner], [value.name], to=TensorProto.UINT16))
    return model


def save_arrays(path, arrays):
    np.savez(path, **{name: x.view(np.uint16) if x.dtype == BFLOAT16 else x for name, x in arrays.items()})


def difference(found, expected, rtol, atol):
    """Says how two arrays differ, or returns None."""
    if expected.dtype == BFLOAT16 and found.dtype == np.uint16:
        # ONNX's own runner allows bfloat16 this much, since a case's tolerance is finer than the type.
        found, expected, rtol = found.view(BFLOAT16).astype(np.float32), expected.astype(np.float32), max(rtol, 2**-6)
    if (found.dtype, found.shape) != (expected.dtype, expected.shape):
        return f"is {found.dtype} {found.shape}, not {expected.dtype} {expected.shape}"
    if expected.dtype.kind == "f":
        with np.errstate(invalid="ignore"):
            wrong = ~np.isclose(found.astype(np.float64), expected.astype(np.float64), rtol, atol, equal_nan=True)
    else:
        wrong = found != expected
    if not wrong.any():
        return None
    first = np.flatnonzero(wrong)[0]
    return f"has {wrong.sum()} wrong of {wrong.size}; element {first} is {found.flat[first]}, not {expected.flat[first]}"


def check(options, name, model, inputs, expected, rtol, atol, arguments=()):
    """Runs a model on arrays by name. Says what went wrong, or returns None."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.save / name if options.save else pathlib.Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "model.onnx").write_bytes(with_bfloat16_as_bits(model).SerializeToString())
        save_arrays(folder / "inputs.npz", inputs)
        if options.save:
            save_arrays(folder / "expected.npz", expected)
        output = pathlib.Path(scratch) / "found.npz"
        command = [options.runner, folder / "model.onnx", "--inputs", folder / "inputs.npz", "--output", output]
        command += [*arguments, *["--opencl"] * options.opencl]
        run = subprocess.run(command, capture_output=True, text=True, timeout=600)
        if run.returncode != 0:
            message = " ".join(run.stderr.replace(str(folder), "").split())
            return f"{'crashed' if run.returncode < 0 else 'refused'}: {message}"
        with np.load(output) as found:
            for key, value in expected.items():
                if problem := difference(found[key], value, rtol, atol) if key in found else "is missing":
                    return f"{key} {problem}"
    return None


def check_case(options, case):
    def named(values, arrays):
        return {value.name: numpy_helper.to_array(x) if isinstance(x, TensorProto) else np.asarray(x)
                for value, x in zip(values, arrays)}

    for inputs, outputs in case.data_sets:
        model = onnx.load_from_string(case.model.SerializeToString())
        if problem := check(options, case.name, model, named(model.graph.input, inputs),
                            named(model.graph.output, outputs), case.rtol, case.atol):
            return problem
    return None


def main():
    options = parse_options(__doc__)
    lines = pathlib.Path(__file__).with_name("onnx_failures.txt").read_text().splitlines()
    known = [line.split(None, 1) for line in lines if line and not line.startswith("#")]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from onnx.backend.test.case.node import collect_testcases
        cases = chosen(sorted(collect_testcases(), key=lambda case: case.name), options)

    passed = foreign = surprises = 0
    failed = collections.Counter()
    for case in cases:
        graph = case.model.graph
        if any(value.type.tensor_type.elem_type not in WEFT_TYPES for value in [*graph.input, *graph.output]):
            foreign += 1
            continue
        problem = check_case(options, case)
        reason = next((reason for pattern, reason in known if re.fullmatch("test_" + pattern, case.name)), None)
        if bool(problem) != bool(reason) or (problem or "").startswith("crashed"):
            surprises += 1
            print(f"{case.name}: {problem or 'passes, but is listed as failing'}", flush=True)
        if problem:
            failed[reason or "Not listed"] += 1
        else:
            passed += 1

    print(f"onnx {onnx.__version__}: {len(cases)} cases, {passed} passed, {failed.total()} failed, "
          f"{foreign} are not on tensors of weft's types")
    for reason, count in failed.most_common():
        print(f"{count:5}  {reason}")
    return 1 if surprises or not cases else 0


if __name__ == "__main__":
    sys.exit(main())
