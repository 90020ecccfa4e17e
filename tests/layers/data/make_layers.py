"""Writes layers.npy for tests/layers/: results of PyTorch, and of LiteRT's reference kernels for its two LSTMs."""

import pathlib
import sys

import numpy as np
import torch
import torch.nn.functional as F
from ai_edge_litert.interpreter import Interpreter, OpResolverType

HERE = pathlib.Path(__file__).parent
sys.path.insert(0, str(HERE / "../../model/oracles"))
from tflite_builder import Graph, Operator, Tensor, serialize


def whole(shape, seed):
    """From -127 to 127."""
    i = np.arange(np.prod(shape))
    return ((7 * i * i + 31 * i + 57 * seed) % 255 - 127).reshape(shape)


def real(shape, seed):
    return (whole(shape, seed) / 128).astype(np.float32)


def tensor(shape, seed):
    return torch.from_numpy(real(shape, seed))


def interpreter_for(graph):
    interpreter = Interpreter(model_content=serialize([graph]), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    interpreter.allocate_tensors()
    return interpreter


def gru():
    layer = torch.nn.GRU(5, 3, batch_first=True)
    for seed, parameter in enumerate(layer.parameters()):
        parameter.data = tensor(parameter.shape, seed + 1)
    return layer(tensor((2, 4, 5), 0), tensor((1, 2, 3), 5))[0].detach()


def extended_lstm(is_full):
    """With every optional part and a ReLU6, or with none but the peepholes."""
    gates, outputs = (3, 2) if is_full else (4, 6)

    def constant(data):
        return Tensor(data, "constant") if is_full else None

    def each(data, count=gates):
        return [None] * is_full + [Tensor(part, "constant") for part in np.split(data, count)]

    x = Tensor(real((4, 2, 5), 0))
    inputs = [x, *each(real((gates * 6, 5), 1)), *each(real((gates * 6, outputs), 2)),
              *each(real(((gates - 1) * 6,), 4), gates - 1), *each(real((gates * 6,), 3)), constant(real((2, 6), 6)),
              constant(real((2,), 7)), Tensor(np.zeros((2, outputs), np.float32), "state"),
              Tensor(np.zeros((2, 6), np.float32), "state"), *(each(real((18,), 5)) if is_full else [])]
    options = dict(fusedActivationFunction=3 if is_full else 4, timeMajor=True, cellClip=0.75 * is_full, projClip=0.5 * is_full)
    interpreter = interpreter_for(Graph([Operator("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, [Tensor(np.float32(0), "result")],
                                                  "UnidirectionalSequenceLSTM", options)]))
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], x.data)
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])


def basic_lstm():
    steps = (whole((12, 2, 7), 0) + 128).astype(np.uint8)
    x, hidden = (Tensor(data, "input", 1 / 128, 128) for data in (steps[0], np.full((2, 9), 128, np.uint8)))
    cell = Tensor(np.zeros((2, 9), np.int16), "input", 2.0**-11)
    weights = np.concatenate([whole((36, 7), 1), whole((36, 9), 2)], axis=1) + 128
    # TFLite has the cell gate before the forget gate.
    order = np.arange(36).reshape(4, 9)[[0, 2, 1, 3]].ravel()
    inputs = [x, hidden, Tensor(weights[order].astype(np.uint8), "constant", 0.021, 120),
              Tensor((300 * whole((36,), 3)[order]).astype(np.int32), "constant", np.float32(0.021) / 128), cell]
    results = [t.but(role="result") for t in (hidden, cell, hidden, cell)]
    interpreter = interpreter_for(Graph([Operator("LSTM", inputs, results, "LSTM", dict(fusedActivationFunction=4, kernelType=1))]))
    states, outputs = [hidden.data, cell.data], []
    for step in steps:
        for details, data in zip(interpreter.get_input_details(), [step, *states]):
            interpreter.set_tensor(details["index"], data)
        interpreter.invoke()
        states = [interpreter.get_tensor(details["index"]) for details in interpreter.get_output_details()[:2]]
        outputs.append(states[0])
    return np.concatenate([np.ravel(outputs), states[1].ravel()])


def locally_connected():
    patches = F.unfold(tensor((2, 3, 4, 5), 0), (2, 3), padding=(0, 1), stride=(1, 2))
    weights = tensor((3, 3, 4, 3, 2, 3), 1).reshape(9, 4, 18)
    return torch.einsum("nkp,pok->nop", patches, weights) + tensor((3, 3, 4), 2).reshape(9, 4).T


def transposed_volumes():
    x, weights, bias = tensor((2, 4, 3, 2, 2), 0), tensor((4, 1, 3, 2, 1), 1), tensor((2,), 2)
    return [F.conv_transpose3d(x, weights, bias, stride, padding, extra, 2, dilation)
            for stride, padding, extra, dilation in (((2, 1, 2), (1, 0, 0), (1, 0, 1), 1), ((4, 1, 1), 0, 0, (2, 1, 1)))]


def quantised(convolve, shape, weights, **options):
    """The sums of a layer whose zero points are 3 and -2."""
    return convolve(torch.from_numpy(whole(shape, 0) - 3.0), weights + 2.0, torch.from_numpy(whole((4,), 2) * 1.0), **options)


results = [gru(), extended_lstm(False), extended_lstm(True), basic_lstm(), locally_connected(), *transposed_volumes(),
           quantised(F.conv3d, (1, 2, 3, 3, 2), torch.from_numpy(whole((4, 2, 2, 2, 2), 1)).double(), padding=(1, 1, 0)),
           quantised(F.conv_transpose2d, (1, 4, 2, 3),
                     torch.from_numpy(whole((4, 2, 3, 2), 1)).double().reshape(2, 2, 2, 3, 2).transpose(1, 2).reshape(4, 2, 3, 2),
                     stride=2, padding=(1, 0), groups=2)]
np.save(HERE / "layers.npy", np.concatenate([np.ravel(result) for result in results]).astype(np.float32))
