#!/usr/bin/env python3
"""Writes PyTorch's and ONNX Runtime's results for activations.cpp, norms.cpp, pooling.cpp and remaining_layers.cpp.

Each file holds the results of one family, flattened and joined. Inputs are runs of layers_input.npy, and images are NCHW.
"""

import math
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
import torch.nn.functional as F
import torchvision

HERE = Path(__file__).parent
# Multiples of 1/64, which half holds exactly.
INPUT = np.random.default_rng(5).integers(-192, 193, 400).astype(np.float32) / 64
np.save(HERE / "layers_input.npy", INPUT)
torch.set_grad_enabled(False)


def given(shape, start=0):
    return torch.tensor(INPUT[start : start + math.prod(shape)].reshape(shape))


def save(name, results):
    np.save(HERE / f"layers_{name}.npy", np.concatenate([np.asarray(r, np.float32).ravel() for r in results]))


def onnx_node(operator, inputs, **attributes):
    names = [name if value is not None else "" for name, value in inputs.items()]
    feeds = {name: np.asarray(value) for name, value in inputs.items() if value is not None}
    helper = onnx.helper
    graph = helper.make_graph(
        [helper.make_node(operator, names, ["y"], **attributes)],
        operator,
        [helper.make_tensor_value_info(n, helper.np_dtype_to_tensor_dtype(v.dtype), v.shape) for n, v in feeds.items()],
        [helper.make_empty_tensor_value_info("y")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=8)
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)[0]


# In double, whose special values do not depend on the instruction set.
x = torch.cat([given((21,)) * 3, torch.tensor([0, 1e-6, 30, -30, 100, -100, 1e30, -1e30, math.inf, -math.inf, math.nan])])
x = x.double()
save(
    "activations",
    [x, F.relu(x), F.relu6(x), F.hardtanh(x, -2, 3), F.leaky_relu(x), F.elu(x, 0.5), F.softplus(x), F.sigmoid(x)]
    + [F.silu(x), x * F.sigmoid(1.702 * x), F.hardsigmoid(x), F.hardswish(x), 2 * F.tanh(0.25 * x), F.gelu(x)]
    + [F.gelu(x, approximate="tanh")],
)


def lrn_in_map(x, window, divisor):
    padding = [side // 2 for side in window]
    return x / (1.5 + 0.3 * F.avg_pool2d(x * x, window, 1, padding, divisor_override=divisor)) ** 0.5


x = given((2, 6, 2, 3))
gamma, beta, mean, variance = given((6,), 100), given((6,), 110), given((6,), 120), given((6,), 130).abs()
save(
    "norms",
    [F.softmax(x, -1), F.log_softmax(x * -0.5, 1), F.layer_norm(x, (2, 3), gamma.view(2, 3), beta.view(2, 3))]
    + [F.normalize(x, dim=-1), F.layer_norm(x / 4096, (3,), eps=1e-8)]
    + [F.instance_norm(x, weight=gamma, bias=beta), F.group_norm(x, 2, gamma, beta)]
    + [F.batch_norm(x, mean, variance, gamma, beta), F.prelu(x, gamma), F.local_response_norm(x, 5)]
    + [F.local_response_norm(x, 4, 0.5, 0.6, 2), lrn_in_map(x, (1, 3), 3), lrn_in_map(x, (3, 3), 9)],
)

x, volume = given((1, 2, 5, 6)), given((1, 2, 3, 4, 5))
values, indices = F.max_pool2d(x, 3, 2, 1, ceil_mode=True, return_indices=True)
save(
    "pooling",
    [F.max_pool2d(x, 2), F.max_pool2d(x, 2, 1, 1, dilation=2), F.avg_pool2d(x, 3, 2, 1, ceil_mode=True)]
    + [F.avg_pool2d(x, 2, 2, 1, ceil_mode=True, count_include_pad=False), F.lp_pool2d(x, 2, (2, 3))]
    + [F.max_pool3d(volume, (2, 3, 2), 2, 1), F.avg_pool3d(volume, 3, (1, 2, 2), 1), F.lp_pool3d(volume, 2, 2)]
    + [F.adaptive_max_pool2d(x, 1), F.adaptive_avg_pool2d(x, 1), F.lp_pool2d(x, 2, (5, 6))]
    + [F.adaptive_avg_pool2d(x * x, 1).sqrt()]
    + [values, indices, F.max_unpool2d(values, indices, 3, 2, 1, (5, 6))],
)

x = given((1, 2, 6, 6))
windows = [dict(kernel_size=3, stride=2, padding=padding, ceil_mode=ceil) for padding in (0, 1) for ceil in (False, True)]
save(
    "pooling_modes",
    [
        result
        for w in windows
        for result in [F.max_pool2d(x, **w), F.avg_pool2d(x, **w)]
        + [F.avg_pool2d(x * x, **w, divisor_override=divisor).sqrt() for divisor in (1, None)]
    ],
)

x = given((1, 8, 2, 4))
save(
    "blocks",
    [onnx_node("DepthToSpace", {"x": x}, blocksize=2), F.pixel_shuffle(x, 2), onnx_node("SpaceToDepth", {"x": x}, blocksize=2)]
    + [F.pixel_unshuffle(x, 2), F.channel_shuffle(x, 2)],
)

x = given((2, 2, 6, 7))
boxes = torch.tensor([[0, 1, 2, 9, 7], [1, -5, -3, 6, 20], [1, 4, 4, 4.5, 4.25], [0, 11, 1, 18, 6]])
save(
    "roi_align",
    [torchvision.ops.roi_align(x, boxes, (2, 3), 0.5, ratio, aligned) for ratio, aligned in [(2, False), (0, False), (0, True)]],
)

corners = torch.cat([given((300, 1)), given((300, 1), 100)], 1) * 4
boxes = torch.cat([corners, corners + 3 + torch.cat([given((300, 1), 30), given((300, 1), 60)], 1).abs()], 1)
save("nms", [torchvision.ops.nms(boxes, given((300,), 7), 0.25)])


def recurrent(layer):
    for number, parameter in enumerate(layer.parameters()):
        parameter.copy_(given(parameter.shape, 40 * number + 40) / 4)
    return layer


x, hidden, cell = given((4, 2, 5)), given((1, 2, 3), 300), given((1, 2, 3), 310)
output, (last, last_cell) = recurrent(torch.nn.LSTM(5, 3))(x, (hidden, cell))
w, r, b_ih, b_hh = [p.view(4, -1)[[0, 3, 1, 2]].reshape(1, *p.shape) for p in recurrent(torch.nn.LSTM(5, 3)).parameters()]
peepholes = given((3, 3), 320)[[0, 2, 1]].reshape(1, 9)
inputs = {"x": x, "w": w, "r": r, "b": torch.cat([b_ih, b_hh], 1), "lengths": None, "h": None, "c": None, "p": peepholes}
save(
    "recurrent",
    [*recurrent(torch.nn.RNN(5, 3))(x, hidden), *recurrent(torch.nn.RNN(5, 3, 1, "relu", False, True))(x)]
    + [output, last, last_cell, onnx_node("LSTM", inputs, hidden_size=3, direction="reverse")],
)
