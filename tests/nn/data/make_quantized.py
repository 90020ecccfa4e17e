"""Writes the fixtures of tests/nn/quantized.cpp with ONNX Runtime, from unsigned inputs and unsigned weights."""

from pathlib import Path

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

random = np.random.default_rng(6)


def save(name, array):
    np.save(Path(__file__).parent / f"quantized_{name}.npy", np.ascontiguousarray(array))


def run(operator, x, *constants, domain="", **attributes):
    names = [f"c{i}" for i in range(len(constants))]
    graph = helper.make_graph(
        [helper.make_node(operator, ["x", *names], ["y"], domain=domain, **attributes)],
        operator,
        [helper.make_tensor_value_info("x", TensorProto.UINT8, x.shape)],
        [helper.make_tensor_value_info("y", TensorProto.UINT8, None)],
        [numpy_helper.from_array(np.asarray(value), name) for value, name in zip(constants, names)],
    )
    versions = [helper.make_opsetid("", 13), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(graph, opset_imports=versions, ir_version=8)
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": x})[0]


def parameters(scale, zero_point):
    return np.float32(scale), np.uint8(zero_point)


x = random.integers(0, 256, (2, 8, 7, 9), dtype=np.uint8)
weights = random.integers(0, 256, (8, 8, 3, 3), dtype=np.uint8)
bias = random.integers(-20000, 20000, 8, dtype=np.int32)
scales = (np.arange(8, dtype=np.float32) + 4) / 1024
before = parameters(0.05, 121)
after = parameters(0.2, 130)
pooled = parameters(0.03, 110)
save("input", x)
save("weights", weights)
save("bias", bias)

dense = run("QLinearConv", x, *before, weights, scales, np.full(8, 125, np.uint8), *after, bias, pads=[1] * 4)
depthwise = run("QLinearConv", x, *before, weights[:, :1], *parameters(0.02, 131), *after, bias, pads=[1] * 4, group=8)
save("convolutions", np.stack([dense, depthwise]))
matrix = weights.reshape(8, 72).T
save("linear", run("QLinearMatMul", x.reshape(14, 72), *before, matrix, *parameters(0.01, 125), *after))

window = dict(domain="com.microsoft", kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
averages = [run("QLinearAveragePool", x, *before, *pooled, count_include_pad=counts, **window) for counts in (1, 0)]
save("averages", np.stack(averages))
save("global", run("QLinearGlobalAveragePool", x, *before, *pooled, domain="com.microsoft"))
save("softmax", run("QLinearSoftmax", x, *before, *parameters(1 / 256, 0), domain="com.microsoft", axis=-1, opset=13))
empty = np.zeros(0, np.float32)
save("resized", run("Resize", x, empty, empty, np.array([2, 8, 10, 5]), mode="linear"))
