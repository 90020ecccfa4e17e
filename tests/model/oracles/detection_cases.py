"""Compares the detection operators with ONNX Runtime and LiteRT, on seeded models that run through weft-run.

Needs numpy, onnx, onnxruntime, flatbuffers and ai-edge-litert.
"""

import collections
import itertools
import pathlib
import subprocess
import sys
import tempfile

import numpy as np
import onnxruntime
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from flatbuffers import flexbuffers
from onnx import TensorProto, helper, numpy_helper
from onnx_cases import chosen, difference, parse_options
from tflite_builder import Graph, Operator, Tensor, serialize

# `defined` gives the part of LiteRT's outputs that it writes, since it leaves some padding as it finds it.
Case = collections.namedtuple("Case", "name suffix model inputs defined", defaults=[None])
rng = np.random.default_rng(0)


def uniform(low, high, *shape):
    return rng.uniform(low, high, shape).astype(np.float32)


def corners(*shape, is_whole=False):
    """Whole corners give overlaps that equal the threshold, and boxes without area. Some corners are exchanged."""
    first = uniform(0, 8 if is_whole else 40, *shape, 2)
    boxes = np.concatenate([first, first + uniform(-4, 12, *shape, 2)], -1)
    return boxes.round() if is_whole else boxes


def onnx_case(name, operator, opset, inputs, constants=(), **attributes):
    inputs = {f"x{i}": x for i, x in enumerate(inputs)}
    stored = [numpy_helper.from_array(x, f"c{i}") for i, x in enumerate(constants)]
    declare = helper.make_tensor_value_info
    graph = helper.make_graph(
        [helper.make_node(operator, [*inputs, *(x.name for x in stored)], ["y"], **attributes)], name,
        [declare(key, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape) for key, x in inputs.items()],
        [declare("y", TensorProto.FLOAT if "Roi" in operator else TensorProto.INT64, None)], stored)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)
    return Case(f"{operator}_{name}", "onnx", model.SerializeToString(), list(inputs.values()))


def onnx_cases():
    for i, (items, classes, count, most, overlap, least) in enumerate([
        (1, 80, 2000, 100, 0.5, 0.9), (2, 3, 700, 2**63 - 1, 0.25, None), (3, 5, 90, 4, 0.5, 0.5),
        (1, 1, 3000, 9, 0, 0), (1, 2, 50, 50, 1, 0.25), (2, 2, 9, 5, 0.5, 2), (1, 2, 9, -1, 0.5, 0),
        (1, 2, 9, None, None, None), (1, 2, 0, 3, 0.5, 0),
    ]):
        limits = [np.array([x], kind) for x, kind in zip((most, overlap, least), "qff") if x is not None]
        scores = uniform(0, 1, items, classes, count) ** 4
        tied = [corners(items, count, is_whole=True), (scores * 8).round() / 8]
        yield onnx_case(f"{i}", "NonMaxSuppression", 11, [corners(items, count), scores], limits)
        yield onnx_case(f"{i}_tied", "NonMaxSuppression", 10, tied + limits, center_point_box=i % 2)

    images = uniform(-2, 1, 2, 5, 11, 14)
    regions = np.concatenate([corners(30) - 8, np.float32([[0, 0, 28, 22], [5, 5, 5, 5], [-300, -200, 400, 350]])])
    items = rng.integers(0, 2, len(regions))
    forms = [(10, None), (16, None), (16, "output_half_pixel"), (16, "half_pixel")]
    for (opset, coordinates), mode, ratio in itertools.product(forms, ("avg", "max"), (0, 1, 3)):
        yield onnx_case(f"{opset}_{coordinates}_{mode}_{ratio}", "RoiAlign", opset, [images, regions, items], mode=mode,
                        coordinate_transformation_mode=coordinates, output_height=2, output_width=3,
                        sampling_ratio=ratio, spatial_scale=0.5)
    # ONNX Runtime refuses bins that are a whole pixel less than empty.
    yield onnx_case("defaults", "RoiAlign", 16, [images, np.sort(regions.reshape(-1, 2, 2), 1).reshape(-1, 4), items])
    yield onnx_case("none", "RoiAlign", 16, [images, regions[:0], items[:0]])
    rows = np.column_stack([items, regions]).astype(np.float32)
    for size, scale in ((2, 3), 0.5), ((7, 7), 0.25), ((1, 1), None):
        yield onnx_case(f"{size[0]}", "MaxRoiPool", 13, [images, rows], pooled_shape=size, spatial_scale=scale)
    yield onnx_case("halves", "MaxRoiPool", 13, [images, rows.round()], pooled_shape=(3, 2), spatial_scale=0.5)


def tflite_case(name, operator, inputs, kinds, options=None, defined=None):
    graph = Graph([Operator(operator, inputs, [Tensor(np.zeros((), kind), "result") for kind in kinds], options)])
    return Case(f"{operator}_{name}", "tflite", serialize([graph]), [x.data for x in graph.inputs], defined)


def as_bytes(tensor, low, high):
    scale = (high - low) / 255
    zero = round(-low / scale)
    return tensor.but(data=np.clip(tensor.data / scale + zero, 0, 255).round().astype(np.uint8), scale=scale, zero=zero)


def post_process_case(name, is_regular, is_quantized, count, classes, background, width, most, labels, least):
    anchors = Tensor(np.concatenate([uniform(0, 1, count, 2), uniform(0.1, 0.5, count, 2)], 1), "constant")
    deltas = Tensor(uniform(-3, 3, 1, count, width))
    scores = Tensor(uniform(0, 1, 1, count, classes + background) ** 3)
    if labels > 1:
        # Among equal classes of one box, LiteRT's order is that of its standard library's partial sort.
        scores.data[0] = [rng.permutation(256)[:classes + background] / 256 for _ in range(count)]
    if is_quantized:
        anchors, deltas, scores = as_bytes(anchors, 0, 1), as_bytes(deltas, -3, 3), as_bytes(scores, 0, 255 / 256)
    options = dict(max_detections=most, max_classes_per_detection=labels, num_classes=classes, nms_iou_threshold=0.4,
                   nms_score_threshold=least, y_scale=10.0, x_scale=9.0, h_scale=5.0, w_scale=4.0)
    if is_regular:
        options |= dict(use_regular_nms=True) | (dict(detections_per_class=3) if width == 4 else {})

    def defined(outputs):
        rows = np.arange(most * labels)
        is_written = rows < most if is_regular else (rows // labels < outputs[3][0]) & (rows % labels < classes)
        for x in outputs[:3]:
            x[0, ~is_written] = 0
        return outputs

    return tflite_case(name, "TFLite_Detection_PostProcess", [deltas, scores, anchors], "ffff",
                       bytes(flexbuffers.Dumps(options)), defined)


def tflite_cases():
    sizes = [(1917, 90, 1, 4, 100, 1, 1e-8), (300, 4, 0, 6, 200, 1, 0.75), (40, 3, 1, 5, 60, 1, 0.0),
             (200, 6, 1, 4, 10, 2, 0.5), (30, 2, 0, 4, 25, 3, 0.5), (20, 1, 1, 4, 5, 1, 2.0)]
    for is_regular, is_quantized, (i, size) in itertools.product((False, True), (False, True), enumerate(sizes)):
        name = f"{'regular' if is_regular else 'fast'}_{'uint8' if is_quantized else 'float'}_{i}"
        yield post_process_case(name, is_regular, is_quantized, *size)

    for version, (i, (count, most, overlap, least)) in itertools.product((4, 5), enumerate(
            [(900, 40, 0.3, 0.1), (60, 70, 0.5, 0.25), (60, 70, 1, 0), (20, 5, 0, 0), (20, 5, 0.5, 2),
             (20, 0, 0.5, 0)])):
        # The scores differ, since LiteRT takes equal ones in the order of its standard library's heap.
        scores = (rng.permutation(count) / count).astype(np.float32)
        limits = [np.int32(most), np.float32(overlap), np.float32(least), np.float32(0)][:version - 1]
        # Each box has an area, since LiteRT selects one without any again and again, until its output is full.
        boxes = corners(count, is_whole=i > 0)
        boxes[:, 2:] += boxes[:, 2:] == boxes[:, :2]
        inputs = [Tensor(boxes), Tensor(scores)]
        inputs += [Tensor(np.asarray(x), "input" if i == 1 else "constant") for x in limits]
        yield tflite_case(f"{i}", f"NON_MAX_SUPPRESSION_V{version}", inputs, "ii" if version == 4 else "ifi")


def oracle(case):
    """The inputs and the expected outputs, by name."""
    if case.suffix == "onnx":
        inputs = {f"x{i}": x for i, x in enumerate(case.inputs)}
        return inputs, {"y": onnxruntime.InferenceSession(case.model).run(None, inputs)[0]}
    interpreter = Interpreter(model_content=case.model, experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    interpreter.allocate_tensors()
    for detail, x in zip(interpreter.get_input_details(), case.inputs):
        interpreter.set_tensor(detail["index"], x)
    interpreter.invoke()
    details = interpreter.get_output_details()
    outputs = [interpreter.get_tensor(d["index"]) if d["shape"].prod() else np.zeros(d["shape"], d["dtype"])
               for d in details]
    return (dict(zip((d["name"] for d in interpreter.get_input_details()), case.inputs)),
            dict(zip((d["name"] for d in details), case.defined(outputs) if case.defined else outputs)))


def problem_of(case, options):
    inputs, expected = oracle(case)
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.save / case.name if options.save else pathlib.Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        model = folder / f"model.{case.suffix}"
        model.write_bytes(case.model)
        np.savez(folder / "inputs.npz", **inputs)
        np.savez(folder / "expected.npz", **expected)
        command = [options.runner, model, "--inputs", folder / "inputs.npz", "--output", folder / "found.npz"]
        run = subprocess.run(command + ["--opencl"] * options.opencl, capture_output=True, text=True, timeout=600)
        if run.returncode != 0:
            return run.stderr.strip() or "crashed"
        with np.load(folder / "found.npz") as found:
            problems = ((key, difference(found[key], value, 1e-5, 1e-5)) for key, value in expected.items())
            return next((f"{key} {problem}" for key, problem in problems if problem), None)


def main():
    options = parse_options(__doc__)
    onnxruntime.set_default_logger_severity(3)
    cases = chosen([*onnx_cases(), *tflite_cases()], options)
    failed = 0
    for case in cases:
        if problem := problem_of(case, options):
            failed += 1
            print(f"{case.name}: {problem}", flush=True)
    print(f"{len(cases)} cases, {failed} failed")
    return 1 if failed or not cases else 0


if __name__ == "__main__":
    sys.exit(main())
