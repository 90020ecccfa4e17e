"""Small seeded models of every TFLite operator, in each of its types and options, for tflite_cases.py."""

import dataclasses
import itertools

import numpy as np
from tflite_builder import Graph, Operator, Tensor, nibbles, sparse

F32, I8, U8, I16, I32, I64, BOOL = map(np.dtype, ("float32", "int8", "uint8", "int16", "int32", "int64", "bool"))
BYTES = (I8, U8)
QUANTIZED = (I8, U8, I16)
ALL = (F32, *QUANTIZED)
SAME, VALID = 0, 1
NONE, RELU, RELU1, RELU6, TANH = range(5)
FLAGS = (False, True)


@dataclasses.dataclass
class Case:
    name: str
    graphs: list
    runs: int = 1  # on the same inputs, for models with state
    trailing_buffers: bool = False


rng = np.random.default_rng(0)


def result(kind, span=4.0):
    """Its real values reach about `span`, if it is quantised."""
    if kind not in QUANTIZED:
        return Tensor(np.zeros((), kind), "result")
    zero = 0 if kind == I16 else int(rng.integers(-40, 40)) + (128 if kind == U8 else 0)
    return Tensor(np.zeros((), kind), "result", span * rng.uniform(0.8, 1.2) / (32767 if kind == I16 else 127), zero)


def random(kind, shape, span=4.0, role="input"):
    if kind == F32:
        data = rng.uniform(-span, span, shape)
    elif kind in QUANTIZED:
        data = rng.integers(np.iinfo(kind).min, np.iinfo(kind).max + 1, shape)
    else:
        data = rng.integers(0, 2, shape) if kind == BOOL else rng.integers(-50, 50, shape)
    return result(kind, span).but(data=np.asarray(data, kind), role=role)


def every_value(kind, span):
    if kind == F32:
        return random(kind, (3, 100), span)
    return result(kind, span).but(data=np.arange(np.iinfo(kind).min, np.iinfo(kind).max + 1, dtype=kind), role="input")


def like(tensor, shape=None):
    """A result with the same type and parameters, or with a shape, another input."""
    if shape is None:
        return tensor.but(role="result", data=np.zeros((), tensor.data.dtype))
    return tensor.but(data=random(tensor.data.dtype, shape).data)


def constant(values, kind=I32):
    return Tensor(np.asarray(values, kind), "constant")


def given(values, kind=I32):
    return Tensor(np.asarray(values, kind))


def weights(kind, shape, axis=None, span=0.5):
    """With an axis, each channel has its own scale."""
    made = random(kind, shape, span, "constant")
    if kind not in (I8, I16):
        return made
    scale = made.scale if axis is None else made.scale * rng.uniform(0.3, 1, shape[axis])
    return made.but(data=np.maximum(made.data, -np.iinfo(kind).max), scale=scale, zero=0, axis=axis or 0)


def bias(x, w, count, kind=None):
    if x.data.dtype == F32:
        return random(F32, (count,), 1, "constant")
    scale = np.float32(x.scale) * np.asarray(w.scale, np.float32)
    data = rng.uniform(-1, 1, count) / scale
    return Tensor(data.astype(kind or (I64 if x.data.dtype == I16 else I32)), "constant", scale)


def state(kind, shape, span=1.0):
    return result(kind, span).but(data=np.zeros(shape, kind), role="state")


def one(name, /, inputs, outputs, options=None, runs=1, intermediates=(), **fields):
    outputs = outputs if isinstance(outputs, list) else [outputs]
    operator = Operator(name, inputs, outputs, options, fields, intermediates)
    types = dict.fromkeys((t.type or t.data.dtype.name).lower() for t in [*inputs, *outputs] if t is not None)
    return Case("-".join([name, *types]), [Graph([operator])], runs)


def unary():
    for name in ("CEIL", "COS", "FLOOR", "NEG", "ROUND", "SIGN", "SIN", "SQUARE"):
        x = every_value(F32, 6)
        x.data[0, :5] = -1.5, -0.5, 0, 0.5, 2.5
        yield one(name, [x], result(F32))
    for name, kind in ("NEG", I32), ("NEG", I64), ("ABS", I32), ("SIGN", I32), ("LOGICAL_NOT", BOOL):
        yield one(name, [random(kind, (9,))], result(kind))
    kinds = {"ABS": (F32, I8, I16), "ELU": (F32, I8), "EXP": (F32, I8, I16), "HARD_SWISH": (F32, *BYTES), "RELU": ALL,
             "RELU6": ALL, "RELU_0_TO_1": (F32, *BYTES), "RELU_N1_TO_1": (F32, *BYTES)}
    for name, span in itertools.product(kinds, (0.7, 3, 14)):
        for kind in kinds[name]:
            yield one(name, [every_value(kind, span)], result(kind, 4))
    for kind in ALL:
        x = every_value(kind, 8)
        yield one("RELU6", [x], like(x))
        for alpha in 0.2, -1.7:
            yield one("LEAKY_RELU", [x], result(kind, 6), "LeakyRelu", alpha=alpha)
        for approximate in FLAGS:
            yield one("GELU", [x], result(kind, 6), "Gelu", approximate=approximate)
        steps = 32768 if kind == I16 else 128
        for x in [x, every_value(kind, 20)] + [x.but(scale=2.0**-e) for e in (11, 12) if kind == I16]:
            sigmoid = like(x).but(scale=1 / max(steps, 256), zero=-128 if kind == I8 else 0)
            yield one("LOGISTIC", [x], like(x) if kind == F32 else sigmoid)
            yield one("TANH", [x], like(x) if kind == F32 else like(x).but(scale=1 / steps, zero=128 * (kind == U8)))
    for name, kind in itertools.product(("LOG", "RSQRT", "SQRT"), (F32, I8, I16)):
        x = every_value(kind, 5)
        x = x.but(data=np.abs(x.data) + np.float32(0.01) if kind == F32 else np.maximum(x.data, x.zero))
        yield one(name, [x], result(kind, 3))


def conversions():
    for source, target in itertools.permutations((F32, I32, I64, U8, I16, BOOL), 2):
        x = random(source, (20,)).but(scale=None)
        yield one("CAST", [x.but(data=np.abs(x.data)) if source == F32 else x], result(target).but(scale=None))
    for source, target, shape in (F32, I32, (5,)), (I32, U8, (5,)), (I16, F32, (5, 2)), (I64, I16, (2, 3)):
        x = random(source, shape).but(scale=None)
        yield one("BITCAST", [x.but(data=x.data & 0x3FFF) if source == I16 else x], result(target).but(scale=None))
    for kind in QUANTIZED:
        yield one("DEQUANTIZE", [every_value(kind, 3)], result(F32))
        y = result(kind)
        ties = (np.arange(-300, 300, dtype=F32) + np.float32(0.5)) * np.float32(y.scale)
        near = [ties, np.nextafter(ties, F32.type(9)), np.nextafter(ties, F32.type(-9)), random(F32, 600, 6).data]
        yield one("QUANTIZE", [Tensor(np.stack(near))], y)
    for source, target in (I8, I8), (I8, U8), (U8, I8), (U8, U8), (I16, I8), (I16, I16), (I8, I16), (I16, I32):
        x = every_value(source, 3)
        y = result(target).but(scale=1e-5) if target == I32 else result(target)
        yield one("QUANTIZE", [x], y)
        yield one("QUANTIZE", [x], y.but(scale=x.scale))
    w = weights(I8, (3, 4, 5), 1)
    yield one("DEQUANTIZE", [w.but(role="input")], result(F32))
    yield one("QUANTIZE", [random(F32, (3, 4, 5), 0.5)], like(w))
    yield one("FAKE_QUANT", [every_value(F32, 3)], result(F32), "FakeQuant", min=-1.3, max=2.1, numBits=6)


def binary():
    shapes = ((2, 9, 40), (2, 9, 40)), ((2, 1, 7, 30), (3, 1, 30)), ((300,), ())
    for name, kind in itertools.product(("ADD", "SUB", "MUL", "DIV"), (*ALL, I32, I64)):
        for (left, right), activation in zip(shapes, (NONE, RELU6, RELU1)):
            a, b = random(kind, left), random(kind, right, 2)
            if name == "DIV":
                # LiteRT shifts by 32 or more where a quantised quotient is far below one step.
                a.data[a.data == a.zero] += 9
                b.data[b.data == b.zero] += 1
            if (name, kind) != ("DIV", I64):
                yield one(name, [a, b], result(kind, 6), name.title(), fusedActivationFunction=activation)
    for name, is_exact in itertools.product(("ADD", "SUB"), FLAGS):
        a, b = (random(I16, (500,)).but(scale=2.0**-e) for e in (12, 15))
        yield one(name, [a, b], like(a), name.title(), potScaleInt16=is_exact)
    for kind in F32, I32, I8:
        yield one("SQUARED_DIFFERENCE", [random(kind, (20, 30)), random(kind, (30,), 2)], result(kind, 30))
    for kind in F32, *BYTES:
        yield one("PRELU", [random(kind, (2, 5, 6, 8)), random(kind, (1, 1, 8), 1, "constant")], result(kind))
    for name, kind in itertools.product(("MAXIMUM", "MINIMUM"), (*ALL, I32, I64)):
        a = random(kind, (4, 9))
        yield one(name, [a, like(a, (9,))], like(a))
    for name in "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL", "EQUAL", "NOT_EQUAL":
        for kind in F32, I32, I64, *BYTES:
            a = random(kind, (90, 1))
            yield one(name, [a, a.but(data=a.data.T, scale=a.scale and a.scale * 0.7)], result(BOOL))
    for name, kind in itertools.product(("FLOOR_DIV", "FLOOR_MOD"), (F32, I32)):
        yield one(name, [random(kind, (9, 4), 40), given([-7, 3, 2, -1], kind)], result(kind))
    for name, kind in ("LOGICAL_AND", BOOL), ("LOGICAL_OR", BOOL), ("BITWISE_XOR", I32), ("ATAN2", F32):
        yield one(name, [random(kind, (5, 6)), random(kind, (5, 6))], result(kind))
    yield one("RIGHT_SHIFT", [random(I32, (3, 5)), given([0, 1, 4, 40, -2])], result(I32))
    yield one("POW", [given(rng.uniform(0.1, 3, (4, 5)), F32), random(F32, (5,))], result(F32))
    yield one("POW", [random(I32, (3, 4)), given([0, 1, 2, 3])], result(I32))
    for kind in F32, I32:
        yield one("ADD_N", [random(kind, (3, 5)) for _ in range(3)], result(kind))
    for kind in F32, I8, I64:
        a = random(kind, (4, 4))
        for name, shape in ("SELECT", (4,)), ("SELECT", (4, 4)), ("SELECT_V2", (4,)):
            yield one(name, [random(BOOL, shape), a, like(a, (4, 4))], like(a))


# The types of the input and of the weights, and whether those have a scale for each channel.
FORMS = ((F32, F32, False), (I8, I8, True), (I8, I8, False), (U8, U8, False), (I16, I8, True), (F32, I8, True),
         (F32, I8, False))


def convolutions():
    windows = [dict(padding=SAME, strideH=1, strideW=1, fusedActivationFunction=RELU6),
               dict(padding=SAME, strideH=2, strideW=3),
               dict(padding=VALID, strideH=2, strideW=1, fusedActivationFunction=RELU)]
    for (kind, weight_kind, per_channel), window in itertools.product(FORMS, windows):
        is_hybrid = kind != weight_kind and kind == F32
        dilation = dict(dilationHFactor=2, dilationWFactor=3) if window["padding"] == VALID else {}
        x = random(kind, (2, 12, 11, 8))
        for depth in (8,) if is_hybrid else (8, 4):
            w = weights(weight_kind, (20, 3, 2, depth), 0 if per_channel else None)
            yield one("CONV_2D", [x, w, bias(x, w, 20)], result(kind, 12), "Conv2D", **window, **dilation)
        for multiplier in (1, 3) if per_channel or not is_hybrid else ():
            w = weights(weight_kind, (1, 3, 3, 8 * multiplier), 3 if per_channel else None)
            yield one("DEPTHWISE_CONV_2D", [x, w, bias(x, w, 8 * multiplier)], result(kind, 6), "DepthwiseConv2D",
                      depthMultiplier=multiplier, **window, **dilation)
        w = weights(weight_kind, (5, 3, 4, 8), 0 if per_channel else None)
        extra = (3 - window["strideH"], 4 - window["strideW"]) if window["padding"] == VALID else (0, 0)
        shape = constant([2, 12 * window["strideH"] + extra[0], 11 * window["strideW"] + extra[1], 5])
        yield one("TRANSPOSE_CONV", [shape, w, x] + [bias(x, w, 5)] * ("fusedActivationFunction" in window),
                  result(kind, 12), "TransposeConv", **window)
    plain = dict(strideH=1, strideW=1)
    x, w = random(I16, (1, 6, 6, 4)), weights(I8, (6, 3, 3, 4), 0)
    for option in 0, 2:
        yield one("CONV_2D", [x, w, bias(x, w, 6, I32)], result(I16, 9), "Conv2D", quantizedBiasType=option, **plain)
    yield one("TRANSPOSE_CONV", [constant([1, 6, 6, 6]), w, x, bias(x, w, 6, I32)], result(I16, 9), "TransposeConv",
              quantizedBiasType=2, **plain)
    # Most pixels of the result meet no input.
    for kind in F32, I8:
        x, w = random(kind, (1, 3, 4, 2)), weights(kind, (3, 1, 2, 2), 0)
        yield one("TRANSPOSE_CONV", [constant([1, 9, 12, 3]), w, x, bias(x, w, 3)], result(kind), "TransposeConv",
                  strideH=3, strideW=3)
    x, w = random(I8, (1, 6, 6, 5)), weights(I8, (7, 3, 3, 5), 0)
    w = nibbles(w.but(data=w.data >> 4, scale=w.scale * 16))
    yield one("CONV_2D", [x, w, bias(x, w, 7)], result(I8, 9), "Conv2D", **plain)
    # A factor above 1, and a channel without weights.
    x, w = random(I8, (1, 9, 9, 1)), weights(I8, (3, 1, 1, 1)).but(data=np.int8([1, -2, 0]).reshape(3, 1, 1, 1))
    w = w.but(scale=np.array([1.7, 0.3, 1e-12]))
    yield one("CONV_2D", [x, w, constant([3, -4, 5]).but(scale=w.scale * x.scale)], like(x), "Conv2D", **plain)
    for padding in SAME, VALID:
        x, w = random(F32, (2, 5, 6, 7, 3)), weights(F32, (2, 3, 2, 3, 4))
        steps = dict(padding=padding, strideD=2, strideH=1, strideW=3, fusedActivationFunction=RELU)
        yield one("CONV_3D", [x, w, bias(x, w, 4)], result(F32), "Conv3D", dilationHFactor=2, **steps)
        shape = constant([2, 10, 6, 21, 4] if padding == SAME else [2, 10, 8, 20, 4])
        yield one("CONV_3D_TRANSPOSE", [shape, weights(F32, (2, 3, 2, 4, 3)), x, bias(x, w, 4)], result(F32), "Conv3D",
                  **steps)
        x, w = random(F32, (1, 5, 7, 3)), weights(F32, (4, 2, 2, 3))
        yield one("Convolution2DTransposeBias", [x, w, bias(x, w, 4)], Tensor(np.zeros((1, 10, 14, 4), F32), "result"),
                  np.int32([padding + 1, 2, 2]).tobytes())


def matrices():
    for (kind, weight_kind, per_channel), keeps in itertools.product([*FORMS, (I16, I8, False)], FLAGS):
        x, w = random(kind, (3, 40, 70)), weights(weight_kind, (50, 70), 0 if per_channel else None)
        yield one("FULLY_CONNECTED", [x, w, bias(x, w, 50) if keeps else None], result(kind, 20), "FullyConnected",
                  keepNumDims=keeps, asymmetricQuantizeInputs=keeps, fusedActivationFunction=RELU if keeps else NONE)
    # Ties, some of which are ties only once the product is rounded to a double.
    for kind, scale in itertools.product((I8, I16), (0.25, 0.75, 1.75, 6.125, 12.25, 0.01)):
        x = every_value(kind, 1).but(scale=0.5, zero=0)
        w = constant(np.arange(-9, 10, 3).reshape(-1, 1), I8).but(scale=0.25)
        yield one("FULLY_CONNECTED", [x, w, None], like(x).but(scale=scale), "FullyConnected")
    for axis, option in itertools.product((None, 0), (0, 2)):
        x, w = random(I16, (90, 30)), weights(I8, (9, 30), axis)
        yield one("FULLY_CONNECTED", [x, w, bias(x, w, 9, I32)], result(I16, 9), "FullyConnected",
                  quantizedBiasType=option)
    for kind, axis in itertools.product((F32, I8, I16), (None, 0)):
        x, w = random(kind, (400, 30)), weights(I8, (9, 30), axis)
        w = nibbles(w.but(data=w.data >> 4, scale=w.scale * 16))
        yield one("FULLY_CONNECTED", [x, w, bias(x, w, 9)], result(kind, 9), "FullyConnected")
    x, w = random(I16, (40, 600)), weights(I16, (9, 600))
    yield one("FULLY_CONNECTED", [x, w, bias(x, w, 9)], result(I16, 60), "FullyConnected")
    x, w = random(U8, (400, 30)), weights(U8, (9, 30))
    yield one("FULLY_CONNECTED", [x, w, bias(x, w, 9)], result(I16, 9), "FullyConnected")
    yield one("FULLY_CONNECTED", [random(F32, (2, 2, 3, 5)), random(F32, (9, 30)), None], result(F32), "FullyConnected")
    for kind, left, right in itertools.product((F32, I8, I16), FLAGS, FLAGS):
        a = random(kind, (2, 1, 30, 17) if left else (2, 1, 17, 30))
        b = random(kind, (3, 21, 30) if right else (3, 30, 21))
        yield one("BATCH_MATMUL", [a, b], result(kind, 70), "BatchMatMul", adjX=left, adjY=right)
    for is_asymmetric in FLAGS:
        yield one("BATCH_MATMUL", [random(F32, (2, 5, 30)), weights(I8, (30, 7))], result(F32), "BatchMatMul",
                  asymmetricQuantizeInputs=is_asymmetric)
    yield one("BATCH_MATMUL", [random(I8, (2, 5, 30)).but(zero=0), weights(I8, (30, 7))], result(I32).but(scale=1.0),
              "BatchMatMul")


def windows():
    for name, kinds in ("AVERAGE_POOL_2D", ALL), ("MAX_POOL_2D", ALL), ("L2_POOL_2D", (F32,)):
        for kind, padding in itertools.product(kinds, (SAME, VALID)):
            x = random(kind, (2, 9, 10, 5), 1.5)
            yield one(name, [x], like(x), "Pool2D", padding=padding, strideH=2, strideW=1, filterHeight=3,
                      filterWidth=4, fusedActivationFunction=RELU1 if padding == VALID else NONE)
    modes = {}, dict(alignCorners=True), dict(halfPixelCenters=True)
    for kind, mode, size in itertools.product(ALL, modes, ((14, 23), (3, 1))):
        x = random(kind, (2, 7, 6, 5))
        yield one("RESIZE_BILINEAR", [x, constant(size)], like(x), "ResizeBilinear", **mode)
        yield one("RESIZE_NEAREST_NEIGHBOR", [x, constant(size)], like(x), "ResizeNearestNeighbor", **mode)
    yield one("LOCAL_RESPONSE_NORMALIZATION", [random(F32, (2, 3, 4, 9))], result(F32), "LocalResponseNormalization",
              radius=2, bias=1.5, alpha=0.3, beta=0.75)


def rows():
    for kind, (span, beta, depth) in itertools.product(ALL, ((4, 1, 10), (30, 0.7, 300), (0.5, 2, 3))):
        x = random(kind, (2, 50, depth), span)
        for target in (kind, I16) if kind in BYTES else (kind,):
            y = result(target)
            if kind != F32:
                y = y.but(scale=2.0 ** (-15 if kind == I16 else -8 * target.itemsize),
                          zero=0 if kind == I16 else np.iinfo(target).min)
            yield one("SOFTMAX", [x], y, "Softmax", beta=beta)
        if kind != I16:
            y = like(x) if kind == F32 else like(x).but(scale=1 / 16, zero=np.iinfo(kind).max)
            yield one("LOG_SOFTMAX", [x], y)
            y = like(x) if kind == F32 else like(x).but(scale=1 / 128, zero=128 * (kind == U8))
            yield one("L2_NORMALIZATION", [x], y, "L2Norm")
    kinds = {"MEAN": (*ALL, I32), "SUM": (*ALL, I32, I64), "REDUCE_MAX": (*ALL, I32), "REDUCE_MIN": ALL,
             "REDUCE_PROD": (F32, I64), "REDUCE_ANY": (BOOL,), "REDUCE_ALL": (BOOL,)}
    for name, (axes, keeps) in itertools.product(kinds, (([1, 2], True), ([-1, 0, 3], False), (2, False), ([], False))):
        for kind in kinds[name]:
            x = random(kind, (2, 3, 3, 4) if name == "REDUCE_PROD" else (3, 7, 3, 20), 1.5)
            y = result(kind, 8 if name == "SUM" else 1) if name in ("MEAN", "SUM") and axes != 2 else like(x)
            yield one(name, [x, constant(axes)], y, "Reducer", keepDims=keeps)
    for name, kind, (target, axis) in itertools.product(("ArgMax", "ArgMin"), (F32, I8, I32), ((I32, 1), (I64, -1))):
        yield one("ARG_" + name[3:].upper(), [random(kind, (3, 40, 50)), constant([axis])], result(target), name,
                  outputType=2 if target == I32 else 4)
    for kind, exclusive, reverse in itertools.product((F32, I32), FLAGS, FLAGS):
        yield one("CUMSUM", [random(kind, (3, 6, 4)), constant(1)], result(kind), "Cumsum", exclusive=exclusive,
                  reverse=reverse)
    for kind in F32, I8, U8, I32:
        x = random(kind, (3, 90))
        yield one("TOPK_V2", [x, constant(12)], [like(x), result(I32)])


def shapes():
    for kind in F32, I8:
        x = random(kind, (2, 4, 6, 8))

        def move(name, *inputs, options=None, count=1, x=x, **fields):
            return one(name, [x, *map(constant, inputs)], [like(x) for _ in range(count)], options, **fields)

        yield move("RESHAPE", [4, -1, 3])
        yield move("RESHAPE", options="Reshape", newShape=[-1, 8])
        yield move("RESHAPE", [], x=like(x, (1, 1)))
        for axes in [], [-2]:
            yield move("SQUEEZE", options="Squeeze", x=like(x, (1, 3, 1, 2)), squeezeDims=axes)
        yield move("EXPAND_DIMS", -2)
        yield move("TRANSPOSE", [2, 0, -1, 1])
        yield move("SLICE", [1, 0, 2, 3], [1, -1, 3, -1])
        for begin, end, step, masks in (
            ([0, -3, 5, 20], [9, 4, -9, 1], [1, 2, -2, -3], {}),
            ([1, 1, 1, 1], [2, 2, 2, 2], [1, -1, 1, 2], dict(beginMask=6, endMask=10, shrinkAxisMask=1)),
            ([0, 0, 0, -2], [1, 0, 0, -1], [1, 1, 1, 1], dict(ellipsisMask=2, newAxisMask=4, shrinkAxisMask=8)),
            ([1, 1, 2, 3], [1, 2, 3, 4], [1, 1, 2, 1], dict(offset=True)),
            ([0, 3], [2, 1], [1, 1], {}),
        ):
            yield move("STRIDED_SLICE", begin, end, step, options="StridedSlice", **masks)
        yield move("REVERSE_V2", [1, 2])
        yield move("UNPACK", options="Unpack", count=6, num=6, axis=-2)
        yield move("SPLIT_V", [1, -1, 2], 3, options="SplitV", count=3, numSplits=3)
        yield one("SPLIT", [constant(-2), x], [like(x) for _ in range(3)], "Split", numSplits=3)
        widths = [[0, 1], [2, 0], [1, 3], [0, 0]]
        yield move("PAD", widths)
        yield one("PADV2", [x, constant(widths, I64), like(x, (1,))], like(x))
        for mode in 0, 1:
            yield move("MIRROR_PAD", widths, options="MirrorPad", mode=mode)
        yield move("TILE", [2, 1, 3, 1])
        yield move("SPACE_TO_DEPTH", options="SpaceToDepth", blockSize=2)
        yield move("DEPTH_TO_SPACE", options="DepthToSpace", blockSize=2)
        yield move("SPACE_TO_BATCH_ND", [2, 3], [[1, 1], [0, 3]])
        yield move("SPACE_TO_BATCH_ND", [2], [[1, 2]], x=like(x, (2, 5, 3)))
        yield move("BATCH_TO_SPACE_ND", [2, 3], [[1, 0], [2, 1]], x=like(x, (12, 3, 2, 2)))
        yield move("BATCH_TO_SPACE_ND", [2], [[0, 1]], x=like(x, (4, 5, 3)))
        yield move("BROADCAST_TO", [2, 3, 5, 4], x=like(x, (3, 1, 4)))
        yield one("CONCATENATION", [x, like(x, (2, 4, 1, 8)), x], like(x), "Concatenation", axis=-2)
        yield one("PACK", [x, like(x, x.data.shape)], like(x), "Pack", valuesCount=2, axis=-1)
        yield one("FILL", [given([2, 3]), like(x, ())], like(x))
    yield one("CONCATENATION", [every_value(U8, span) for span in (1, 3, 7)], result(U8), "Concatenation")
    x = random(F32, (2, 3, 4))
    yield one("SHAPE", [x], result(I64), "Shape", outType=4)
    yield one("RANK", [x], result(I32))
    yield one("ZEROS_LIKE", [x], like(x))
    yield one("BROADCAST_ARGS", [given([3, 1, 4]), given([5, 1])], result(I32))
    for kind, limits in (I32, (9, -4, -3)), (F32, (0, 1, 0.1)), (F32, (0, 0.3, 0.1)), (I64, (2, 7, 2)):
        yield one("RANGE", [given(limit, kind) for limit in limits], result(kind))


def indexing():
    for kind in F32, I8:
        x = random(kind, (2, 4, 6, 5))
        for axis, batch, shape in (0, 0, ()), (2, 0, (3, 2)), (1, 1, (2, 3)), (-1, 1, (2, 3, 2)), (3, -1, (2, 4, 3)):
            indices = given(rng.integers(0, x.data.shape[axis], shape), I64 if batch else I32)
            yield one("GATHER", [x, indices], like(x), "Gather", axis=axis, batchDims=batch)
        yield one("GATHER_ND", [x, given([[[1, 3], [0, 2]]])], like(x))
        yield one("REVERSE_V2", [x, constant([0])], like(x))
        yield one("MATRIX_DIAG", [x.but(zero=0)], like(x).but(zero=0))
        yield one("MATRIX_SET_DIAG", [x, like(x, (2, 4, 5))], like(x))
        yield one("DYNAMIC_UPDATE_SLICE", [x, like(x, (2, 1, 3, 2)), given([0, 2, 9, -1])], like(x))
    ids = given([4, 0, 4, 2])
    for table in weights(F32, (5, 6)), weights(I8, (5, 6)), weights(I8, (5, 2, 3), 0):
        yield one("EMBEDDING_LOOKUP", [ids, table], result(F32))
    for axis in 0, -1:
        yield one("ONE_HOT", [given([[1, -1], [3, 4]]), constant(4), given(5, F32), given(-1, F32)], result(F32),
                  "OneHot", axis=axis)
    yield one("WHERE", [random(BOOL, (3, 4, 5))], result(I64))
    yield one("UNIQUE", [random(I32, (80,))], [result(I32), result(I32)], "Unique")
    yield one("BUCKETIZE", [given([[-5, 0, 0.5], [1, 2, 9]], F32)], result(I32), "Bucketize", boundaries=[0, 1, 2.5])
    yield one("SCATTER_ND", [given([[1], [3], [1]]), random(F32, (3, 4)), constant([5, 4])], result(F32))
    yield one("SPARSE_TO_DENSE", [given([[0, 1], [2, 3]]), constant([3, 4]), random(F32, (2,)), given(7, F32)],
              result(F32), "SparseToDense")
    yield one("SPARSE_TO_DENSE", [given([1, 3]), constant([5]), given(2), given(-1)], result(I32), "SparseToDense")
    yield one("REVERSE_SEQUENCE", [random(F32, (5, 2, 3)), given([5, 0, 3])], result(F32), "ReverseSequence", seqDim=0,
              batchDim=2)
    for kind in F32, I32:
        x = random(kind, (5, 3))
        yield one("SEGMENT_SUM", [x, given([0, 0, 1, 2, 2])], like(x))
        for name in "SUM", "PROD", "MAX", "MIN":
            yield one("UNSORTED_SEGMENT_" + name, [x, given([3, -1, 0, 3, 1]), constant([4])], like(x))


def lstm_weights(kind, weight_kind, features, outputs, is_coupled, has_peepholes, is_projected):
    """The 17 tensors of one direction, with 16 cells."""

    def gates(make, count=4):
        return [None if is_coupled and gate == 0 else make() for gate in range(count)]

    def biases(count):
        return random(F32, (count,), 1, "constant") if kind == F32 else constant(rng.integers(-3000, 3000, count))

    peephole_kind = I16 if kind == I8 else weight_kind
    return [*gates(lambda: weights(weight_kind, (16, features))), *gates(lambda: weights(weight_kind, (16, outputs))),
            *gates(lambda: weights(peephole_kind, (16,)) if has_peepholes else None, 3), *gates(lambda: biases(16)),
            *([weights(weight_kind, (outputs, 16)), biases(outputs)] if is_projected else [None, None])]


def lstm(kind, weight_kind, shape, is_coupled, has_peepholes, is_projected, has_norms, cell_bits=4, **options):
    outputs, batch = 9 if is_projected else 16, shape[1 if options.get("timeMajor") else 0]
    x, hidden, cell = random(kind, shape, 2), state(kind, (batch, outputs), 1.5), state(kind, (batch, 16))
    norms = [weights(I16 if kind == I8 else F32, (16,), span=1.5) if has_norms and (gate or not is_coupled) else None
             for gate in range(4)]
    intermediates = []
    if kind == I8:
        cell = state(I16, (batch, 16)).but(scale=2.0 ** (cell_bits - 15))
        intermediates = [result(I16, 12) for _ in range(4)] + [result(I8, 1) if is_projected else like(hidden)]
    inputs = [x, *lstm_weights(kind, weight_kind, shape[-1], outputs, is_coupled, has_peepholes, is_projected), hidden,
              cell, *norms]
    if len(shape) == 2:
        case = one("LSTM", inputs, like(hidden), "LSTM", 3, intermediates, **options)
    else:
        intermediates = intermediates or [result(F32).but(scale=1.0) for _ in range(5 * (weight_kind != F32))]
        case = one("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, like(hidden), "UnidirectionalSequenceLSTM", 2, intermediates,
                   **options)
    # An integer cell state has 8 more bits than the output, and so shows smaller errors.
    case.graphs[0].outputs = [*case.graphs[0].outputs, cell]
    return case


def recurrent():
    for kind, weight_kind in (F32, F32), (F32, I8), (I8, I8):
        for i, parts in enumerate(itertools.product(FLAGS, repeat=4)):
            options = dict(fusedActivationFunction=TANH, cellClip=0.8 * (i % 3 == 0), projClip=0.6 * (i % 3 == 1),
                           asymmetricQuantizeInputs=i % 5 < 2, cell_bits=i % 7)
            yield lstm(kind, weight_kind, (3, 4, 7), *parts, timeMajor=i % 3 > 0, **options)
            if i % 5 == 0:
                yield lstm(kind, weight_kind, (3, 7), *parts, **options)
    for kind, flag in itertools.product((F32, I8), FLAGS):
        options = dict(fusedActivationFunction=TANH if flag else RELU, asymmetricQuantizeInputs=flag)

        def cell():
            return [weights(kind, (6, 7)), weights(kind, (6, 6)), weights(F32, (6,)), state(F32, (3, 6))]

        x = random(F32, (4, 3, 7) if flag else (3, 4, 7), 1)
        yield one("RNN", [random(F32, (3, 7)), *cell()], result(F32), "RNN", 3, **options)
        yield one("SVDF", [random(F32, (3, 7)), weights(kind, (8, 7)), weights(kind, (8, 5)), weights(F32, (4,)),
                           state(F32, (3, 40))], result(F32), "SVDF", 7, rank=2, **options)
        options["timeMajor"] = flag
        yield one("UNIDIRECTIONAL_SEQUENCE_RNN", [x, *cell()], result(F32), "SequenceRNN", 2, **options)
        for extra, is_weighted in (None, False), (like(x, x.data.shape), False), (like(x, x.data.shape), True):
            results = [result(F32) for _ in range(1 if flag else 2)]
            auxiliary = [weights(kind, (6, 7)) if is_weighted else None for _ in range(2)]
            # LiteRT repeats a hybrid sequence with the time first, and otherwise ignores a second, backward input.
            if (kind == F32) if flag else (extra is None or is_weighted):
                yield one("BIDIRECTIONAL_SEQUENCE_RNN", [x, *cell(), *cell(), extra, *auxiliary], results,
                          "BidirectionalSequenceRNN", 2, mergeOutputs=flag, **options)
            both = [t for _ in range(2) for t in lstm_weights(F32, kind, 7, 9, False, flag, True)]
            auxiliary = [weights(kind, (16, 7)) if is_weighted else None for _ in range(8)]
            yield one("BIDIRECTIONAL_SEQUENCE_LSTM", [x, *both, *(state(F32, (3, n)) for n in (9, 16, 9, 16)), extra,
                                                      *auxiliary], results,
                      "BidirectionalSequenceLSTM", 2, mergeOutputs=flag, **options)
    memory = weights(I16, (8, 5)).but(data=random(I8, (8, 5)).data * I16.type(8))
    yield one("SVDF", [random(I8, (3, 7)), weights(I8, (8, 7)), memory, constant(rng.integers(-9**7, 9**7, 4)),
                       state(I16, (3, 40), 8)], result(I8, 0.2), "SVDF", 7, rank=2, fusedActivationFunction=RELU)


def near_ties():
    """Factors that are round numbers as floats but not as doubles, so the precision of each step shows in the bytes."""

    def scaled(tensor, scale):
        return tensor.but(scale=np.float32(scale))

    for kind, _ in itertools.product(BYTES, range(2)):
        x, y, w = random(kind, (1, 20, 20, 1)), result(kind), weights(kind, (3, 1, 1, 1))
        w = w.but(data=np.array([w.zero + 1, w.zero + 3, w.zero - 1], kind).reshape(3, 1, 1, 1))
        product = scaled(y, np.float32(x.scale) * np.float32(w.scale) * 2)
        plain = dict(strideH=1, strideW=1)
        yield one("CONV_2D", [x, w, bias(x, w, 3).but(data=np.zeros(3, I32))], product, "Conv2D", **plain)
        turned = w.but(data=w.data.reshape(1, 1, 1, 3))
        yield one("DEPTHWISE_CONV_2D", [x, turned, bias(x, w, 3).but(data=np.zeros(3, I32))], product,
                  "DepthwiseConv2D", depthMultiplier=3, **plain)
        yield one("TRANSPOSE_CONV", [constant([1, 20, 20, 3]), w, x], product, "TransposeConv", **plain)
        row = w.but(data=w.data.reshape(1, 3))
        yield one("MUL", [x, row], product, "Mul")
        yield one("PRELU", [like(x, (200, 3)), row], product)
        large = x.but(data=np.where(abs(x.data - np.int32(x.zero)) < 8, kind.type(x.zero + 9), x.data))
        yield one("DIV", [large, row], scaled(y, np.float32(x.scale) / np.float32(w.scale) * 2), "Div")
        if kind == I8:
            yield one("BATCH_MATMUL", [x, row], product, "BatchMatMul")
        x = scaled(like(x, (400, 1)), np.float32(y.scale) * np.float32(0.75))
        yield one("PRELU", [x, like(row, (1,))], y)
        yield one("QUANTIZE", [x], y)
        yield one("SUM", [x, constant([1])], y, "Reducer")
        yield one("MEAN", [x, constant([1])], y, "Reducer")
    for steps in 20.5, 33.5, 41.5, 63.5, 77.5:
        x, y = every_value(I8, 9), scaled(result(I8), 6 / steps)
        yield one("RELU6", [x], y)
        yield one("ADD", [x, x], y, "Add", fusedActivationFunction=RELU6)


def files():
    """Constants in each of their forms, and models of several operators or subgraphs."""

    def holed(kind, shape):
        w = random(F32, shape, 1, "constant")
        return w.but(data=(w.data * (rng.random(shape) < 0.15)).astype(kind))

    for name, w in (("half", holed(np.float16, (8, 12))), ("wide-half", holed(np.float16, (70, 33))),
                    ("sparse", sparse(holed(F32, (8, 12)))),
                    ("sparse-half", sparse(holed(np.float16, (8, 12)), index_type="Uint8")),
                    ("sparse-blocks", sparse(holed(F32, (8, 12)), (2, 4), "Uint16"))):
        operators = [Operator("DENSIFY", [w], [w.but(role="result", sparsity=None)])] if w.sparsity else []
        if w.data.dtype != F32:
            operators.append(Operator("DEQUANTIZE", operators[0].outputs if operators else [w], [result(F32)]))
        depth = w.data.shape[1]
        inputs = [random(F32, (3, depth)).but(signature=[-1, depth]), *operators[-1].outputs, None]
        graph = Graph([*operators, Operator("FULLY_CONNECTED", inputs, [result(F32)], "FullyConnected")])
        yield Case("weights-" + name, [graph], trailing_buffers=name == "half")

    def step(name, *inputs, kind=F32, shape=(5,)):
        options = name.title() if name in ("ADD", "MUL") else None
        return Operator(name, list(inputs), [Tensor(np.zeros(shape, kind), "result")], options)

    def vector(role="input"):
        return random(F32, (5,), 1, role)

    for truth in FLAGS:
        choice = one("IF", [given([truth], BOOL), vector(), vector()], vector("result"), "If", thenSubgraphIndex=1,
                     elseSubgraphIndex=2)
        choice.graphs += [Graph([step(name, vector(), vector())]) for name in ("ADD", "MUL")]
        yield choice
    for count in given(1), constant(1), given(9):
        loop = one("WHILE", [count, vector()], [like(count), vector("result")], "While", condSubgraphIndex=1,
                   bodySubgraphIndex=2)
        i, x = given(0), vector()
        body = [step("ADD", i, constant(1), kind=I32, shape=()), step("MUL", x, vector("constant"))]
        loop.graphs += [Graph([step("LESS", i, constant(4), kind=BOOL, shape=())], [i, x]),
                        Graph(body, [i, x], [operator.outputs[0] for operator in body])]
        yield loop
    composite = one("STABLEHLO_COMPOSITE", [vector(), vector()], vector("result"), "StableHLOComposite",
                    name="product", decompositionSubgraphIndex=1, compositeAttributes=[0])
    composite.graphs.append(Graph([step("MUL", vector(), vector())]))
    yield composite

    def handle():
        return Operator("VAR_HANDLE", [], [result(I32).but(type="RESOURCE")], "VarHandle",
                        dict(container="", sharedName="total"))

    outer, inner = handle(), handle()
    before = step("READ_VARIABLE", *outer.outputs)
    total = step("ADD", *before.outputs, vector())
    after = step("READ_VARIABLE", *outer.outputs)
    main = [Operator("CALL_ONCE", [], [], "CallOnce", dict(initSubgraphIndex=1)), outer, before, total,
            Operator("ASSIGN_VARIABLE", [*outer.outputs, *total.outputs], []), after,
            step("MUL", *before.outputs, *after.outputs)]
    start = [inner, Operator("ASSIGN_VARIABLE", [*inner.outputs, vector("constant")], [])]
    yield Case("variables", [Graph(main), Graph(start)], 4)


def all_cases():
    """Each family has its own seed, so a new case changes only its own family."""
    global rng
    for seed, family in enumerate((unary, conversions, binary, convolutions, matrices, windows, rows, shapes, indexing,
                                   recurrent, near_ties, files)):
        rng = np.random.default_rng(seed)
        counts = {}
        for case in family():
            counts[case.name] = counts.get(case.name, 0) + 1
            yield dataclasses.replace(case, name=f"{family.__name__}-{case.name}-{counts[case.name]}")
