"""Compares weft-run with ONNX Runtime on seeded random graphs, which try the rewriting passes, fusion, memory
orders, the memory plan and plans that branch. Needs numpy, onnx and onnxruntime.

A graph grows by one random operation at a time. ONNX Runtime evaluates each on its own, and what it refuses is dropped.
"""

import collections
import random
import sys

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from onnx_cases import check, chosen, parse_options

Case = collections.namedtuple("Case", "name seed")
CASES = [Case(f"graph_{seed}", seed) for seed in range(10_000)]
ROUNDING = {"Sigmoid", "Tanh", "Erf", "Softmax", "LogSoftmax", "ReduceMean", "AveragePool", "Div", "Sqrt"}


class Refused(Exception):
    pass


def make_model(nodes, inputs, outputs, constants=(), has_shapes=True):
    declared = [helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype),
                                              x.shape if has_shapes else None)
                for name, x in inputs.items()]
    graph = helper.make_graph(nodes, "graph", declared, map(helper.make_empty_tensor_value_info, outputs), constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=10)


class Graph:
    """Its numbers are small multiples of 1/2, so most results are exact. Only those meet a comparison or a cast."""

    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.pick = self.random.choice
        self.values, self.rounded, self.inputs, self.constants, self.nodes, self.floats = {}, set(), {}, [], [], []

    def define(self, value):
        name = f"t{len(self.values)}"
        self.values[name] = value
        return name

    def constant(self, value, dtype=np.int64, may_vary=False):
        name = self.define(np.array(value, dtype))
        if may_vary and self.random.random() < 0.25:
            self.inputs[name] = self.values[name]
        else:
            self.constants.append(numpy_helper.from_array(self.values[name], name))
        return name

    def real(self, value):
        return self.constant(value, np.float32)

    def weights(self, *shape):
        same = [name for name in self.floats if self.values[name].shape == shape]
        if same and self.pick([0, 1]):
            return self.pick(same)
        self.floats.insert(0, self.constant(self.numbers.integers(-3, 4, shape) / 2, np.float32, may_vary=True))
        return self.floats[0]

    def add(self, operator, *inputs, **attributes):
        feeds = {name: self.values[name] for name in inputs if name}
        node = helper.make_node(operator, inputs, [f"t{len(self.values)}"], **attributes)
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = 1
        settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        try:
            model = make_model([node], feeds, node.output).SerializeToString()
            value, = onnxruntime.InferenceSession(model, settings).run(None, feeds)
        except Exception as error:
            raise Refused from error
        if value.size > 50_000 or value.ndim > 6 or (value.dtype.kind == "f" and not (abs(value) < 3000).all()):
            raise Refused
        name = self.define(value)
        self.nodes.append(node)
        if value.dtype == np.float32:
            self.floats.append(name)
            may_be_winograd = operator.startswith("Conv") and 3 in feeds[inputs[1]].shape[2:]
            if operator in ROUNDING or may_be_winograd or self.rounded & set(inputs) or (value * 256 % 1).any():
                self.rounded.add(name)
        return name

    def exact(self, x):
        if x in self.rounded:
            raise Refused
        return x

    def axis(self, x):
        if not self.values[x].ndim:
            raise Refused
        return self.random.randrange(self.values[x].ndim)

    def partner(self, x):
        shape = self.values[x].shape
        return self.weights(*self.pick([shape, shape, [self.pick([1, n]) for n in shape[self.pick([0, 1, 2]):]]]))

    def arithmetic(self, x):
        operands = self.random.sample([x, self.partner(x)], 2)
        return self.add(self.pick(["Add", "Add", "Sub", "Mul", "Max", "Min"]), *operands)

    def function(self, x):
        if self.pick([0, 0, 1]):
            return self.add("Clip", x, self.pick(["", self.real(-1)]), self.pick(["", self.real(2)]))
        return self.add(self.pick(["Relu", "Relu", "Neg", "Abs", "Sigmoid", "Tanh", "Identity"]), x)

    def choice(self, x):
        return self.add("Where", self.add("Less", self.exact(x), self.exact(self.partner(x))), self.partner(x), x)

    def conversion(self, x):
        to = getattr(TensorProto, self.pick(["FLOAT16", "INT32", "INT64", "DOUBLE", "BOOL"]))
        return self.add("Cast", self.view(self.add("Cast", self.exact(x), to=to)), to=TensorProto.FLOAT)

    def pattern(self, x):
        """Activations and norms as exporters write them, and some that only look like them."""
        other = self.pick([x, x, x, self.partner(x)])
        kind = self.pick(range(4))
        if kind == 0:
            return self.add("Mul", other, self.add("Sigmoid", self.pick([x, self.add("Mul", x, self.real([1.5]))])))
        if kind == 1:
            gate = self.add("Add", self.add("Erf", self.add("Div", x, self.real(2**0.5))), self.real(1))
            return self.add("Mul", self.add("Mul", other, gate), self.real(self.pick([0.5, [[0.5]], 1])))
        if kind == 2:
            gate = self.add("Clip", self.add("Add", x, self.real(3)), self.real(0), self.real(self.pick([6, 6, 4])))
            return self.add("Div", self.add("Mul", gate, other), self.real(6))
        if not self.values[x].size or not self.values[other].size:
            raise Refused  # ONNX does not define the mean of nothing
        axes = self.constant([self.axis(x)])
        centred = self.add("Sub", other, self.add("ReduceMean", x, axes))
        variance = self.add("ReduceMean", self.add("Pow", centred, self.real(2)), axes)
        return self.add("Div", centred, self.add("Sqrt", self.add("Add", variance, self.real(1))))

    def view(self, x):
        shape, kind = self.values[x].shape, self.pick(range(7))
        if kind == 0:
            return self.add("Unsqueeze", x, self.constant([self.pick([0, -1])]))
        axis = self.axis(x)
        if kind == 1:
            return self.add("Flatten", x, axis=axis)
        if kind == 2:
            return self.add("Reshape", x, self.constant(self.random.sample(shape, len(shape))), allowzero=1)
        if kind == 3:
            return self.add("Expand", x, self.constant([3 if n == 1 else 1 for n in shape]))
        if kind == 4:
            return self.add("Transpose", x, perm=self.random.sample(range(len(shape)), len(shape)))
        start, end, step = self.pick([(1, 99, 1), (0, -1, 1), (-1, -99, -1), (0, 99, 2), (-2, -99, -2), (0, 1, 1)])
        return self.add("Slice", x, *(self.constant([n]) for n in (start, end, axis, step)))

    def rows(self, x):
        axis, kind = self.axis(x), self.pick(range(6))
        if not self.values[x].shape[axis]:
            return self.add("ReduceSum", x, self.constant([axis]))
        if kind == 0:
            return self.add(self.pick(["Softmax", "LogSoftmax"]), self.exact(x), axis=axis)
        if kind == 1:
            return self.add("CumSum", x, self.constant(axis))
        if kind == 2:
            return self.add("GatherElements", x, self.add("ArgMax", self.exact(x), axis=axis), axis=axis)
        operator = "Reduce" + (self.pick(["Sum", "Max", "Min", "Mean"]) if self.values[x].size else "Sum")
        return self.add(operator, x, self.constant(sorted({axis, self.axis(x)})), keepdims=self.pick([0, 1, 1]))

    def join(self, x):
        shape, axis, kind = self.values[x].shape, self.axis(x), self.pick(range(6))
        if kind == 0 and self.values[x].size:
            widths = [self.pick([0, 0, min(n - 1, 2)]) for n in shape * 2]
            return self.add("Pad", x, self.constant(widths), mode=self.pick(["constant", "edge", "reflect"]))
        if kind == 1:
            return self.add("Tile", x, self.constant([self.pick([1, 1, 2]) for _ in shape]))
        if kind == 2 and shape[axis]:
            indices = self.numbers.integers(-shape[axis], shape[axis], self.pick([(), (1,), (4,), (2, 3)]))
            return self.add("Gather", x, self.constant(indices, may_vary=True), axis=axis)
        if kind == 3 and self.values[x].size:
            indices = self.constant(self.numbers.random(shape).argsort(axis).take([0], axis), may_vary=True)
            return self.add("ScatterElements", x, indices, self.weights(*self.values[indices].shape), axis=axis)
        return self.add("Concat", *self.random.sample([x, x, self.weights(*shape)], self.pick([2, 3])), axis=axis)

    def quantized(self, x, axis=None):
        shape = self.values[x].shape[axis:axis + 1] if axis is not None and self.pick([0, 1]) else ()
        scale = self.constant(self.numbers.choice([0.5, 1, 2], shape), np.float32, may_vary=True)
        zeros = self.numbers.integers(0, self.pick([1, 9]), shape)
        zero = self.constant(zeros, self.pick([np.int8, np.uint8]), may_vary=True)
        stored = self.add("QuantizeLinear", self.exact(x), scale, zero, axis=axis or 0)
        return self.add("DequantizeLinear", stored, scale, zero, axis=axis or 0)

    def multiply(self, operator, x, weights, *bias, **attributes):
        if self.pick([0, 1, 1]):
            return self.add(operator, x, weights, *bias, **attributes)
        y = self.add(operator, self.quantized(x), self.quantized(weights, self.axis(weights)), *bias, **attributes)
        return self.quantized(y) if self.pick([0, 1]) else y

    def product(self, x):
        shape, width = self.values[x].shape, self.pick([1, 2, 5, 16, 35])
        if len(shape) == 2 and self.values[x].size and self.pick([0, 1]):
            flips_a, flips_b = self.pick([0, 1]), self.pick([0, 1])
            weights = self.weights(*(shape[1 - flips_a], width)[::1 - 2 * flips_b])
            return self.multiply("Gemm", x, weights, self.weights(*self.pick([(width,), (), (shape[flips_a], 1)])),
                                 transA=flips_a, transB=flips_b, alpha=self.pick([1.0, 0.5]),
                                 beta=self.pick([1.0, 2.0]))
        self.axis(x)
        if not shape[-1]:
            raise Refused
        batch, columns = self.pick([(), (), shape[:-2]]), self.pick([[width]] * 5 + [[]])
        return self.multiply("MatMul", x, self.weights(*batch, shape[-1], *columns))

    def window(self, x):
        shape = self.values[x].shape
        axes = len(shape) - 2
        if not 1 <= axes <= 3 or 0 in shape[1:]:
            raise Refused
        each = lambda *choices: [self.pick(choices) for _ in range(axes)]
        taps = self.pick([[1] * axes, [3] * axes, each(1, 2, 3)])
        window = {"strides": self.pick([each(1), each(1, 2, 3)]), "pads": [self.pick([0, n // 2]) for n in taps * 2]}
        kind, groups = self.pick(range(7)), self.pick([1, 1, shape[1], 2 - shape[1] % 2])
        outputs = groups * self.pick([1, 1, 2, 3, 16] if groups < 3 else [1, 1, 2])
        if kind == 0 and all(n >= k for n, k in zip(shape[2:], taps)):
            return self.add(self.pick(["MaxPool", "AveragePool"]), x, kernel_shape=taps, **window)
        window.update(dilations=self.pick([each(1), each(1, 2)]), group=groups)
        bias = [self.weights(outputs)] * self.pick([0, 1])
        if kind == 1:
            return self.multiply("ConvTranspose", x, self.weights(shape[1], outputs // groups, *taps), *bias, **window,
                                 output_padding=[self.random.randrange(n) for n in window["strides"]])
        window["pads"] = self.pick([window["pads"]] * 3 + [each(0, 1, 2) * 2])
        y = self.multiply("Conv", x, self.weights(outputs, shape[1] // groups, *taps), *bias, **window)
        if kind == 2:
            vectors = [self.weights(outputs) for _ in range(3)]
            y = self.add("BatchNormalization", y, *vectors, self.real([3] * outputs), epsilon=1.0)
        return self.add(self.pick(["Add", "Mul"]), y, self.weights(outputs, *[1] * axes)) if kind < 4 else y

    def selection(self, x):
        axis = self.axis(x)
        others = self.constant([n for n in range(self.values[x].ndim) if n != axis])
        sums = self.add("ReduceSum", self.exact(x), others, keepdims=0, noop_with_empty_axes=1)
        return self.add("Compress", x, self.add("Greater", sums, self.real(0)), axis=axis)

    def nested(self, x):
        """A Loop, or an If on a random condition whose branches give one value in different ways."""
        first = len(self.nodes)
        y = self.grow(self.grow(x))
        nodes, self.nodes[first:] = self.nodes[first:], []
        inner = {node.output[0] for node in nodes}
        self.floats = [name for name in self.floats if name not in inner]
        result = self.define(self.values[y])

        def body(name, last, inputs=(), outputs=()):
            declared = map(helper.make_empty_tensor_value_info, [*outputs, name])
            return helper.make_graph(nodes + last, name, inputs, declared)

        if self.pick([0, 0, 1]):
            inputs = [helper.make_empty_tensor_value_info(result + role) for role in ("step", "on", "old")]
            loop = body(result + "new", [helper.make_node("Identity", [y], [result + "new"])], inputs, [result + "on"])
            self.nodes.append(helper.make_node("Loop", [self.constant(2), "", x], [result], body=loop))
        else:
            self.nodes += [
                helper.make_node("RandomNormal", [], [result + "drawn"], shape=[1], seed=float(first)),
                helper.make_node("Less", [result + "drawn", self.real(0)], [result + "holds"]),
                helper.make_node("If", [result + "holds"], [result],
                                 then_branch=body(result + "a", [helper.make_node("Identity", [y], [result + "a"])]),
                                 else_branch=body(result + "b", [helper.make_node("Max", [y, y], [result + "b"])]))]
        self.floats.append(result)
        self.rounded |= {result} if y in self.rounded else set()
        return result

    def grow(self, x):
        steps = [self.arithmetic, self.view, self.window] * 4 + [self.function, self.rows, self.join, self.product] * 2
        try:
            return self.pick(steps + [self.choice, self.conversion, self.pattern, self.selection, self.nested])(x)
        except Refused:
            return x


def check_graph(options, case):
    graph = Graph(case.seed)
    shape = [graph.pick([1, 1, 2])]
    shape += [graph.pick([1, 2, 3, 4, 7, 8, 16, 19]) for _ in range(graph.pick([1, 2, 3, 3, 3, 4]))]
    x = graph.define((graph.numbers.integers(-4, 5, shape) / 2).astype(np.float32))
    graph.inputs[x] = graph.values[x]
    graph.floats.append(x)
    ends = [x]
    for _ in range(graph.pick([3, 8, 16])):
        ends.append(graph.grow(ends.pop() if graph.pick([0, 1, 1, 1]) else graph.pick(graph.floats[-6:])))
    expected = {name: graph.values[name] for name in ends + graph.random.sample(graph.floats, graph.pick([0, 1]))}
    model = make_model(graph.nodes, graph.inputs, expected, graph.constants, has_shapes=graph.pick([0, 1]))
    largest = max(abs(graph.values[name]).max(initial=1) for name in graph.floats)
    return check(options, case.name, model, graph.inputs, expected, rtol=1e-5, atol=1e-5 * largest,
                 arguments=["--warm-up", graph.pick("025")])


def main():
    options = parse_options(__doc__)
    onnxruntime.set_default_logger_severity(4)
    cases = chosen(CASES, options)
    failures = 0
    for case in cases:
        if problem := check_graph(options, case):
            failures += 1
            print(f"{case.name}: {problem}", flush=True)
    print(f"ONNX Runtime {onnxruntime.__version__}: {len(cases) - failures} of {len(cases)} graphs agree")
    return 1 if failures or not cases else 0


if __name__ == "__main__":
    sys.exit(main())
