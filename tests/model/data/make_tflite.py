"""Writes the models of tests/model and tests/docs, and the input and LiteRT's output for integers.tflite."""

import pathlib
import sys

import numpy as np
from flatbuffers import flexbuffers

HERE = pathlib.Path(__file__).parent
sys.path.insert(0, str(HERE / "../oracles"))
from tflite_builder import Graph, Operator, serialize, sparse
from tflite_cases import oracle
from tflite_models import F32, I8, I32, RELU6, bias, constant, given, random, result, weights


def write(name, *graphs):
    content = serialize(graphs)
    (HERE / f"{name}.tflite").write_bytes(content)
    return content


def integers():
    x = random(F32, (2, 4, 4, 3))
    quantized, convolved, swished, added, logits = (result(I8) for _ in range(5))
    filters, matrix = weights(I8, (3, 3, 3, 3), 0), weights(I8, (6, 12), 0, 0.2)
    content = write("integers", Graph([
        Operator("QUANTIZE", [x], [quantized]),
        Operator("CONV_2D", [quantized, filters, bias(quantized, filters, 3)], [convolved], "Conv2D",
                 dict(strideH=1, strideW=1, fusedActivationFunction=RELU6)),
        Operator("HARD_SWISH", [convolved], [swished]),
        Operator("ADD", [swished, quantized], [added], "Add"),
        Operator("FULLY_CONNECTED", [added, matrix, bias(added, matrix, 6)], [logits], "FullyConnected"),
        Operator("SOFTMAX", [logits], [result(I8).but(scale=1 / 256, zero=-128)], "Softmax", dict(beta=1))]))
    np.save(HERE / "integers_input.npy", x.data)
    np.save(HERE / "integers_output.npy", *oracle("integers", content, [x.data], 1)[1].values())


def total():
    """The signature "add" adds its input to a variable that starts as (10, 20), and "read" gives that variable."""

    def graph(signature, make):
        handle = result(I32).but(type="RESOURCE")
        start = [Operator("CALL_ONCE", [], [], "CallOnce", dict(initSubgraphIndex=2))] if signature else []
        operators = [*start, Operator("VAR_HANDLE", [], [handle], "VarHandle", dict(sharedName="total")), *make(handle)]
        return Graph(operators, signature=signature)

    def read(handle):
        return Operator("READ_VARIABLE", [handle], [result(F32)])

    def add(handle):
        before, after = read(handle), result(F32)
        return [before, Operator("ADD", [*before.outputs, given([0, 0], F32)], [after], "Add"),
                Operator("ASSIGN_VARIABLE", [handle, after], []), read(handle)]

    write("total", graph("add", add), graph("read", lambda handle: [read(handle)]),
          graph(None, lambda handle: [Operator("ASSIGN_VARIABLE", [handle, constant([10, 20], F32)], [])]))


def refused():
    options = flexbuffers.Dumps({"gain": 0.5, "taps": [1, -2, 300], "mode": "odd", "flag": True})
    stored = sparse(constant([[0, 4], [6, 0]], F32))
    dense = result(F32)
    write("custom", Graph([Operator("DENSIFY", [stored], [dense]),
                           Operator("Relu", [dense, given([0, 0], F32)], [result(F32)], bytes(options))]))
    words = given([0, 0]).but(type="STRING")
    write("strings", Graph([Operator("RESHAPE", [words, constant([2])], [words.but(role="result")])]))
    huge = stored.but(data=np.broadcast_to(np.float32(0), (2, 1 << 28)))
    write("huge", Graph([Operator("DENSIFY", [huge], [result(F32)])]))


def rectifier():
    x = random(I8, (4,)).but(scale=0.5, zero=3)
    write("rectifier", Graph([Operator("RELU", [x], [result(I8).but(scale=0.25, zero=-20)])]))


integers()
total()
refused()
rectifier()
