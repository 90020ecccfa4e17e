"""Compares weft-run with ONNX Runtime where the node cases do not look: old opsets, awkward attributes and shapes,
and the operators of com.microsoft. Needs numpy, onnx and onnxruntime.
"""

import collections
import itertools
import sys

import numpy as np
import onnxruntime
from onnx import helper, numpy_helper

from onnx_cases import check, chosen, parse_options

Variant = collections.namedtuple("Variant", "name operator opset inputs outputs attributes")
VARIANTS = []
RANDOM = np.random.default_rng(0)


def add(operator, opset, *inputs, outputs=1, **attributes):
    """An array is an input of the model, a list a constant of int64 or float, and None is left out."""
    attributes = {key: value for key, value in attributes.items() if value is not None}
    number = sum(variant.operator == operator for variant in VARIANTS)
    VARIANTS.append(Variant(f"{operator}_{number}", operator, opset, inputs, outputs, attributes))


def reals(*shape):
    return RANDOM.standard_normal(shape, np.float32)


def integers(low, high, *shape, dtype=np.int64):
    return RANDOM.integers(low, high, shape).astype(dtype)


def int32(*values):
    return np.array(values, np.int32)


def elementwise_and_rows():
    x = reals(2, 3, 4, 5)
    add("Clip", 7, x, min=-0.5)
    add("Clip", 7, x, min=-0.5, max=0.25)
    for exponent in 2.0, 3.0, 0.5, -0.5, -1.0, 1.5, 0.0:
        add("Pow", 7, abs(x), [exponent])
    add("PRelu", 7, x, reals(3, 1, 1))
    add("Dropout", 7, x, ratio=0.3)
    for operator, axis in itertools.product(["Softmax", "LogSoftmax", "Hardmax"], [None, 0, 2, -1]):
        add(operator, 11, x, axis=axis)
    for name in "L1 L2 LogSumExp Max Mean Min Prod Sum SumSquare".split():
        add("Reduce" + name, 11, x, axes=[-1, 1], keepdims=0)
        add("Reduce" + name, 7, integers(1, 4, 3, 4, dtype=np.int32) if name != "LogSumExp" else x)
    for exclusive, reverse in itertools.product([0, 1], [0, 1]):
        add("CumSum", 11, x, [-3], exclusive=exclusive, reverse=reverse)
    add("TopK", 7, x, k=2, axis=1, outputs=2)
    add("TopK", 11, integers(0, 3, 4, 9), [5], largest=0, outputs=2)
    for axis, in_order in itertools.product([None, 0, -1], [0, 1]):
        add("Unique", 11, integers(0, 2, 9, 3), axis=axis, sorted=in_order, outputs=4)


def shapes():
    x = reals(2, 3, 4, 5)
    add("Slice", 7, x, starts=[1, -3], ends=[2**62, -1], axes=[1, 3])
    for start, end, step in (-1, -2**63, -1), (9, -9, -2), (3, 1, 1), (-2**63, 2**63 - 1, 3), (0, 5, 2**40):
        add("Slice", 10, x, [start], [end], [-1], [step])
    add("Split", 7, x, axis=3, split=[2, 0, 3], outputs=3)
    add("Split", 7, x, axis=2, outputs=2)
    add("Squeeze", 7, reals(1, 3, 1))
    add("Squeeze", 11, reals(1, 3, 1), axes=[-1])
    add("Unsqueeze", 11, x, axes=[-1, 1])
    add("Flatten", 9, x, axis=4)
    add("Reshape", 7, reals(0, 4, 2), [0, 8])
    add("Expand", 8, reals(3, 1), [2, 1, 4])
    add("Concat", 7, x, reals(2, 0, 4, 5), x, axis=1)
    add("Tile", 7, x, [2, 1, 1, 3])
    for mode in "constant", "reflect", "edge":
        add("Pad", 7, x, pads=[0, 0, 2, 1, 0, 1, 0, 3], mode=mode, value=1.5)
        add("Pad", 11, x, [0, 0, -1, 2, 0, 0, 1, -1], mode=mode)
    add("SpaceToDepth", 7, reals(2, 3, 6, 9), blocksize=3)
    for mode in "DCR", "CRD":
        add("DepthToSpace", 11, reals(2, 18, 2, 3), blocksize=3, mode=mode)
    add("Gather", 7, x, integers(-4, 4, 2, 3), axis=2)
    add("GatherElements", 11, x, integers(-3, 3, 1, 6, 2, 5), axis=1)
    add("GatherND", 12, x, integers(-3, 3, 2, 6, 2), batch_dims=1)
    for reduction in "add", "mul", "max", "min":
        add("ScatterElements", 18, x, integers(-3, 3, 1, 6, 2, 5), reals(1, 6, 2, 5), axis=1, reduction=reduction)
    add("NonZero", 9, integers(0, 2, 3, 4, 5))
    add("NonZero", 9, np.zeros((2, 3), np.float32))
    add("OneHot", 11, integers(-6, 6, 2, 3), [4], [0.5, 2.0], axis=0)
    add("ReverseSequence", 10, reals(4, 1, 3), np.array([3]))
    add("Col2Im", 18, reals(2, 12, 15), [6, 5], [2, 3], strides=[2, 1], dilations=[2, 1], pads=[1, 2, 0, 0])
    add("Det", 11, reals(2, 3, 6, 6))
    for equation, *operands in [("bhqd,bhkd->bhqk", (2, 3, 4, 5), (2, 3, 6, 5)), ("...ij,jk", (2, 1, 3, 4), (4, 5)),
                                ("ab,bc,cd->da", (2, 3), (3, 4), (4, 5)), ("iij,k->kj", (3, 3, 2), (4,)),
                                ("...i,...i->...", (2, 1, 4), (1, 3, 4)), ("ba", (2, 3)), ("i,->", (3,), ())]:
        add("Einsum", 12, *(reals(*shape) for shape in operands), equation=equation)


def layers():
    x = reals(2, 6, 7, 8)
    add("BatchNormalization", 7, x, *(abs(reals(6, 7, 8)) for _ in range(4)), spatial=0)
    add("BatchNormalization", 9, reals(3, 6), *(abs(reals(6)) for _ in range(4)), epsilon=0.1)
    add("InstanceNormalization", 7, reals(2, 1, 9), reals(1), reals(1))
    add("GroupNormalization", 21, x, reals(6), reals(6), num_groups=2)
    add("LayerNormalization", 17, x, reals(7, 8), axis=2, outputs=3)
    add("LRN", 7, x, size=5, alpha=0.5, beta=0.6, bias=2.0)
    add("LpNormalization", 7, x, p=1, axis=1)
    add("GlobalLpPool", 7, x, p=3)
    for rank, rounds_up, dilation in itertools.product([1, 2, 3], [0, 1], [1, 2]):
        image = reals(2, 3, *[9, 8, 7][:rank])
        window = dict(kernel_shape=[3, 2, 3][:rank], strides=[2, 3, 1][:rank], dilations=[dilation] * rank,
                      pads=[1, 0, 1][:rank] + [1, 1, 0][:rank], ceil_mode=rounds_up)
        add("MaxPool", 12, image.round(), **window, storage_order=rounds_up, outputs=2)
        add("AveragePool", 19, image, **window, count_include_pad=dilation - 1)
        add("LpPool", 18, image, **window, p=rank)
    for padding in "SAME_UPPER", "SAME_LOWER", "VALID":
        add("AveragePool", 7, x, kernel_shape=[4, 3], strides=[2, 2], auto_pad=padding, count_include_pad=1)
        add("MaxPool", 10, x, kernel_shape=[2, 3], strides=[2, 2], auto_pad=padding, ceil_mode=1)
        add("MaxPool", 12, integers(-99, 99, 2, 3, 7, 8, dtype=np.int8), kernel_shape=[4, 3], auto_pad=padding)
    add("DeformConv", 19, x, reals(4, 3, 2, 3), reals(2, 36, 4, 6), reals(4), reals(2, 18, 4, 6), group=2,
        offset_group=3, strides=[2, 1], dilations=[1, 2], pads=[1, 1, 0, 1])


def resampling():
    x = reals(2, 3, 7, 10)
    for mode in "nearest", "linear":
        add("Upsample", 7, x, scales=[1.0, 1.0, 2.0, 1.5], mode=mode)
        add("Upsample", 9, x, [1.0, 1.0, 3.0, 2.0], mode=mode)
        add("Resize", 10, x, [1.0, 1.0, 0.6, 1.7], mode=mode)
        add("Resize", 13, reals(2, 3, 9), None, [1.0, 1.0, 2.5], mode=mode)
        add("Resize", 13, reals(1, 2, 3, 4, 5), None, None, [1, 2, 5, 3, 8], mode=mode)
    mappings = "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric tf_crop_and_resize"
    kinds = [dict(nearest_mode=name) for name in ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")]
    kinds += [dict(mode="linear"), dict(mode="cubic"), dict(mode="cubic", exclude_outside=1, cubic_coeff_a=-0.5)]
    for mapping, kind in itertools.product(mappings.split(), kinds):
        region = [0.0, 0.0, -0.1, 0.2, 1.0, 1.0, 0.8, 1.1] if mapping == "tf_crop_and_resize" else None
        for target in ([1.0, 1.0, 1.7, 0.65],), (None, [2, 3, 1, 24]):
            add("Resize", 19, x, region, *target, coordinate_transformation_mode=mapping, extrapolation_value=3.0, **kind)
    add("Resize", 13, x, None, [1.0, 1.0, 1.0, 0.7])
    add("Resize", 11, x, [0.0] * 8, [1.0, 1.0, 2.5, 0.5], coordinate_transformation_mode="tf_half_pixel_for_nn")
    add("Resize", 13, integers(0, 256, 1, 2, 5, 5, dtype=np.uint8), None, [1.0, 1.0, 2.0, 1.5])
    for mode, excludes in itertools.product(["linear", "cubic"], [0, 1]):
        add("Resize", 18, x, None, None, [3, 13], axes=[2, 3], mode=mode, antialias=1, exclude_outside=excludes)
    for mode, padding, aligns in itertools.product(["nearest", "linear", "cubic"], ["zeros", "border", "reflection"], [0, 1]):
        add("GridSample", 20, x, 2 * reals(2, 5, 6, 2), mode=mode, padding_mode=padding, align_corners=aligns)
        if mode != "cubic":
            add("GridSample", 20, reals(1, 2, 3, 4, 5), reals(1, 2, 3, 4, 3), mode=mode, padding_mode=padding,
                align_corners=aligns)
    add("GridSample", 16, x, reals(2, 5, 6, 2), mode="bicubic")
    add("AffineGrid", 20, reals(1, 2, 3), [1, 3, 4, 5], align_corners=1)


def recurrences():
    for (operator, gates), direction in itertools.product([("RNN", 1), ("GRU", 3), ("LSTM", 4)],
                                                          ["forward", "reverse", "bidirectional"]):
        count = 2 if direction == "bidirectional" else 1
        weights = [reals(5, 3, 2), reals(count, gates * 4, 2), reals(count, gates * 4, 4) / 2]
        more = [reals(count, gates * 8), int32(5, 1, 3), reals(count, 3, 4)]
        more += [reals(count, 3, 4), reals(count, 12)] if operator == "LSTM" else []
        common = dict(hidden_size=4, direction=direction, outputs=3 if operator == "LSTM" else 2)
        add(operator, 7, *weights, **common)
        add(operator, 14, *weights, *more, **common, clip=0.8)
        if operator == "GRU":
            add(operator, 14, *weights, *more, **common, linear_before_reset=1)
            add(operator, 14, *weights, **common, activations=["HardSigmoid", "Softsign"] * count,
                activation_alpha=[0.3, 0.1][:count], activation_beta=[0.4, 0.6][:count])
        if operator == "LSTM":
            add(operator, 14, *weights, *more, **common, input_forget=1)
            add(operator, 14, *weights, **common, activations=["Sigmoid", "LeakyRelu", "ScaledTanh"] * count,
                activation_alpha=[0.3, 0.7, 0.2, 0.9][:2 * count], activation_beta=[0.4, 0.6][:count])


def microsoft():
    def contrib(operator, *inputs, **attributes):
        add("com.microsoft." + operator, 17, *inputs, **attributes)

    x, vector = reals(2, 5, 32), reals(32)
    contrib("Gelu", x)
    contrib("QuickGelu", x)
    contrib("FastGelu", x, vector)
    contrib("BiasGelu", x, vector)
    add("SimplifiedLayerNormalization", 17, x, vector, epsilon=0.1, outputs=2)
    contrib("SkipLayerNormalization", x, reals(5, 32), vector, reals(32), reals(32), outputs=[0, 3])
    contrib("SkipSimplifiedLayerNormalization", x, reals(2, 5, 32), vector, reals(32), epsilon=0.1, outputs=[0, 3])
    for direction, ways, columns, dtype in ("forward", 1, (), np.uint8), ("bidirectional", 2, (16,), np.int8):
        weights = [integers(0, 60, ways, depth, 16, dtype=dtype) for depth in (32, 4)]
        scaling = abs(reals(ways, *columns)) / 200, np.full((ways, *columns), 30 * (dtype == np.uint8), dtype)
        contrib("DynamicQuantizeLSTM", x, *weights, reals(ways, 32), None, reals(ways, 5, 4), None, None, *scaling * 2,
                direction=direction, hidden_size=4, outputs=3)
    flags = int32([1, 1, 1, 0, 0], [1, 1, 1, 1, 1])
    contrib("EmbedLayerNormalization", integers(0, 9, 2, 5, dtype=np.int32), 1 - flags, reals(9, 32), reals(7, 32),
            reals(2, 32), vector, reals(32), flags, outputs=3)

    for mask in None, int32(3, 5), flags, integers(0, 2, 2, 5, 5, dtype=np.int32) | np.eye(5, dtype=np.int32):
        contrib("Attention", x, reals(32, 48) / 6, reals(48), mask, num_heads=2)
        contrib("MultiHeadAttention", x, reals(2, 5, 32), reals(2, 5, 16), reals(80), mask, reals(1, 4, 5, 5), num_heads=4)
    contrib("Attention", x, reals(32, 40) / 6, reals(40), int32(4, 5, 1, 0), num_heads=2, qkv_hidden_sizes=[16, 16, 8], scale=0.2)
    contrib("Attention", x, reals(32, 48) / 6, reals(48), None, reals(2, 2, 2, 3, 8), num_heads=2, unidirectional=1, outputs=2)
    contrib("MultiHeadAttention", x, reals(2, 4, 7, 8), reals(2, 4, 7, 8), num_heads=4)
    contrib("MultiHeadAttention", x, reals(2, 5, 32), reals(2, 5, 32), None, None, None, reals(2, 4, 3, 8),
            reals(2, 4, 3, 8), num_heads=4, unidirectional=1, outputs=3)

    cosines, sines = reals(16, 8), reals(16, 8)
    for interleaved in 0, 1:
        contrib("RotaryEmbedding", x, np.array([3]), cosines, sines, interleaved=interleaved)
        contrib("RotaryEmbedding", reals(2, 3, 5, 24), integers(0, 16, 2, 5), cosines, sines, interleaved=interleaved,
                rotary_embedding_dim=16, num_heads=3)
    # A prompt, one more token, and several more.
    for batch, tokens, past in (2, 5, 0), (2, 1, 6), (1, 3, 4):
        state = [reals(batch, 2, past, 16), reals(batch, 2, past, 16), int32(*[past + tokens - 1] * batch), int32(past + tokens)]
        apart = [reals(batch, tokens, 64), reals(batch, tokens, 32), reals(batch, tokens, 32)]
        heads = dict(num_heads=4, kv_num_heads=2, outputs=3)
        contrib("GroupQueryAttention", *apart, *state, **heads)
        contrib("GroupQueryAttention", *apart, *state, **heads, local_window_size=2, softcap=1.5, smooth_softmax=1)
        contrib("GroupQueryAttention", reals(batch, tokens, 128), None, None, *state, cosines, sines, None,
                reals(batch, 1, tokens, past + tokens), reals(4), **heads, do_rotary=1, scale=0.1)
    contrib("GroupQueryAttention", reals(2, 1, 64), reals(2, 1, 32), reals(2, 1, 32), reals(2, 2, 9, 16),
            reals(2, 2, 9, 16), int32(3, 6), int32(7), num_heads=4, kv_num_heads=2, outputs=[0, None, None])


def check_variant(options, variant):
    names = ["" if x is None else f"in{number}" for number, x in enumerate(variant.inputs)]
    feeds = {name: x for name, x in zip(names, variant.inputs) if isinstance(x, np.ndarray)}
    constants = [numpy_helper.from_array(np.array(x, np.float32 if isinstance(x[0], float) else np.int64), name)
                 for name, x in zip(names, variant.inputs) if isinstance(x, list)]
    # A list names the outputs to compare. Each None in it adds one that is computed, and whose value is unspecified.
    listed = range(variant.outputs) if isinstance(variant.outputs, int) else variant.outputs
    compared = [f"out{number}" for number in listed if number is not None]
    outputs = [f"out{number}" if number in listed else "" for number in range(int(compared[-1][3:]) + 1)]
    outputs += [f"unspecified{place}" for place, number in enumerate(listed) if number is None]
    domain, _, operator = variant.operator.rpartition(".")
    graph = helper.make_graph(
        [helper.make_node(operator, names, outputs, domain=domain, **variant.attributes)], variant.name,
        [helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape) for name, x in feeds.items()],
        [helper.make_empty_tensor_value_info(name) for name in compared], constants)
    opsets = [helper.make_opsetid("", variant.opset), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    expected = onnxruntime.InferenceSession(model.SerializeToString(), settings).run(None, feeds)
    return check(options, variant.name, model, feeds, dict(zip(compared, expected)), rtol=1e-4, atol=2e-5)


def main():
    options = parse_options(__doc__)
    onnxruntime.set_default_logger_severity(3)
    for family in elementwise_and_rows, shapes, layers, resampling, recurrences, microsoft:
        family()
    variants = chosen(VARIANTS, options)
    failures = 0
    for variant in variants:
        if problem := check_variant(options, variant):
            failures += 1
            print(f"{variant.name}, opset {variant.opset}, {variant.attributes}: {problem}", flush=True)
    print(f"ONNX Runtime {onnxruntime.__version__}: {len(variants) - failures} of {len(variants)} variants agree")
    return 1 if failures or not variants else 0


if __name__ == "__main__":
    sys.exit(main())
