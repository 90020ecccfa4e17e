"""Writes a keyword spotter with random weights, an input, and the outputs of LiteRT's reference kernels.

Its layers and shapes are those of the int8 DS-CNN of MLPerf Tiny. The pooled features are a second output, since twelve
probabilities would hide small errors. keywords.selection comes from `weft-run keywords.tflite --selection`.
"""

import pathlib
import sys

import numpy as np

HERE = pathlib.Path(__file__).parent
sys.path.insert(0, str(HERE / "../../model/oracles"))
from tflite_builder import Graph, Operator, serialize
from tflite_cases import oracle
from tflite_models import I8, RELU, VALID, bias, constant, like, random, result, weights

features = random(I8, (1, 49, 10, 1))
operators = []


def add(name, inputs, output, options=None, **fields):
    operators.append(Operator(name, inputs, [output], options, fields))
    return output


def convolve(x, name, options, shape, axis, stride=1, **fields):
    filters = weights(I8, shape, axis, np.sqrt(19 * 64 / np.prod(shape)))
    return add(name, [x, filters, bias(x, filters, 64)], result(I8).but(scale=1 / 16, zero=-128), options,
               strideH=stride, strideW=stride, fusedActivationFunction=RELU, **fields)


x = convolve(features, "CONV_2D", "Conv2D", (64, 10, 4, 1), 0, 2)
for _ in range(4):
    x = convolve(x, "DEPTHWISE_CONV_2D", "DepthwiseConv2D", (1, 3, 3, 64), 3, depthMultiplier=1)
    x = convolve(x, "CONV_2D", "Conv2D", (64, 1, 1, 64), 0)
pooled = add("AVERAGE_POOL_2D", [x], like(x), "Pool2D", padding=VALID, strideH=25, strideW=5, filterHeight=25,
             filterWidth=5)
flat = add("RESHAPE", [pooled, constant([-1, 64])], like(x))
matrix = weights(I8, (12, 64), None, 0.05)
logits = add("FULLY_CONNECTED", [flat, matrix, bias(flat, matrix, 12)], result(I8, 8), "FullyConnected")
words = add("SOFTMAX", [logits], result(I8).but(scale=1 / 256, zero=-128), "Softmax", beta=1)

content = serialize([Graph(operators, outputs=[words, pooled])])
outputs = oracle("keywords", content, [features.data], 1)[1].values()
(HERE / "keywords.tflite").write_bytes(content)
np.save(HERE / "keywords_input.npy", features.data)
np.save(HERE / "keywords_outputs.npy", np.concatenate([output.ravel() for output in outputs]))
