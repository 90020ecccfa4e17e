"""Writes quantized_lstm.npy with LiteRT's reference kernels, for the two layers of tests/nn/quantized_lstm.cpp."""

import pathlib
import sys

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

HERE = pathlib.Path(__file__).parent
sys.path.insert(0, str(HERE / "../../model/oracles"))
from tflite_builder import Graph, Operator, Tensor, serialize


def pattern(kind, shape, seed, gain=1):
    i = np.arange(np.prod(shape))
    return (((7 * i * i + 31 * i + 57 * seed) % 255 - 127) * gain).astype(kind).reshape(shape)


def run(is_projected):
    outputs = 5 if is_projected else 12

    def constant(kind, shape, seed, scale, gain=1, wanted=True):
        return Tensor(pattern(kind, shape, seed, gain), "constant", scale) if wanted else None

    def gates(kind, shape, seed, scale, gain=1, wanted=True, numbers=range(4)):
        return [constant(kind, shape, seed + n, scale, gain, wanted and not (is_projected and n == 0)) for n in numbers]

    x = Tensor(pattern(np.int8, (6, 2, 7), 0), "input", 0.015, 5)
    hidden = Tensor(np.zeros((2, outputs), np.int8), "state", 0.008, -3)
    inputs = [x, *gates(np.int8, (12, 7), 1, 0.004), *gates(np.int8, (12, outputs), 5, 0.005),
              *gates(np.int16, (12,), 9, 2e-5, 200, not is_projected, (0, 1, 3)), *gates(np.int32, (12,), 13, None, 90),
              constant(np.int8, (5, 12), 21, 0.006, 1, is_projected),
              constant(np.int32, (5,), 22, None, 20, is_projected),
              hidden, Tensor(np.zeros((2, 12), np.int16), "state", 2.0**-11),
              *gates(np.int16, (12,), 17, 5e-5, 250, is_projected)]
    inner = [Tensor(np.int16(0), "result", 3e-4) for _ in range(4)]
    inner.append(Tensor(np.int8(0), "result", 0.007, 9) if is_projected else hidden.but(role="result"))
    options = dict(fusedActivationFunction=4, timeMajor=True, cellClip=0.9 * is_projected, projClip=0.7 * is_projected)
    lstm = Operator("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, [hidden.but(role="result")], "UnidirectionalSequenceLSTM",
                    options, inner)
    interpreter = Interpreter(model_content=serialize([Graph([lstm])]),
                              experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], x.data)
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])


np.save(HERE / "quantized_lstm.npy", np.concatenate([run(False), run(True)], axis=2))
