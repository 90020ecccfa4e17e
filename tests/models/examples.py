"""Checks how `classify`, `detect` and `encode` use model files. Needs the packages of tests/model/oracles/requirements.txt.

usage: examples.py FOLDER/OF/THE/EXAMPLES

The classifiers are small and seeded. ONNX Runtime or LiteRT runs each on the input that the manual says it gets.
"""

import json
import pathlib
import subprocess
import sys
import tempfile

import numpy as np
from onnx import helper, numpy_helper
from PIL import Image

here = pathlib.Path(__file__).resolve().parent
sys.path.insert(0, str(here.parent / "model" / "oracles"))
from real_models import OnnxOracle, TfliteOracle  # noqa: E402
from tflite_builder import Graph, Operator, Tensor, serialize  # noqa: E402

HEIGHT, WIDTH = 4, 6
IMAGENET = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
rng = np.random.default_rng(0)
pixels = rng.integers(0, 256, (1, HEIGHT, WIDTH, 3), np.uint8)


def run(program, *words, status=0):
    done = subprocess.run([programs / program, *words], capture_output=True, text=True, check=False)
    assert done.returncode == status, (words, done.returncode, done.stderr)
    return done.stderr if status else done.stdout


def refuses(program, *words, saying, status=1):
    said = run(program, *words, status=status)
    assert saying in said and said.count("\n") == 1, (words, said)


def onnx_classifier(dtype, shape, size, classes, softmax=False, gain=0.3):
    """`shape` is the declared one, and `size` the elements of an image."""
    weights = numpy_helper.from_array(rng.normal(0, gain, (size, classes)).astype(np.float32), "weights")
    nodes = [helper.make_node("Cast", ["x"], ["real"], to=1), helper.make_node("Flatten", ["real"], ["flat"]),
             helper.make_node("MatMul", ["flat", "weights"], ["logits"]),
             helper.make_node("Softmax" if softmax else "Identity", ["logits"], ["y"])]
    given = helper.make_tensor_value_info("x", helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
    scores = helper.make_tensor_value_info("y", 1, [shape[0], classes])
    graph = helper.make_graph(nodes, "", [given], [scores], [weights])
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 13)])
    (scratch / "model.onnx").write_bytes(model.SerializeToString())
    return scratch / "model.onnx"


def tflite_classifier(dtype, shape, scale, zero, classes):
    """Its logits have the scale 0.1 and the input's zero point."""
    image, logits = Tensor(np.zeros(shape, dtype), "input", scale, zero), np.zeros((1, classes), dtype)
    middle = 128 * (dtype == np.uint8)
    steps = rng.integers(-127, 128, (classes, pixels.size))
    weights = Tensor((steps + middle).astype(dtype), "constant", 0.004, middle)
    bias = Tensor(np.zeros(classes, np.int32), "constant", 0.004 * scale)
    layer = Operator("FULLY_CONNECTED", [image, weights, bias], [Tensor(logits, "result", 0.1, zero)], "FullyConnected")
    (scratch / "model.tflite").write_bytes(serialize([Graph([layer])]))
    return scratch / "model.tflite"


def expect(path, images, *options, logits=lambda y: y, picture="picture.png"):
    """Labels are their own numbers. With 1001 classes, they are one lower."""
    oracle = (OnnxOracle if path.suffix == ".onnx" else TfliteOracle)(path)
    (name, dtype, _), = oracle.inputs()
    scores, = oracle.run({name: np.ascontiguousarray(images, dtype)}).values()
    expected = np.exp(logits(scores[0].astype(np.float64)))
    expected *= 100 / expected.sum()
    said = run("classify", "--model", path, "--crop", "1", "--labels", scratch / "labels.txt", *options,
               scratch / picture)
    best = [line.split("%") for line in said.splitlines()[1:]]
    found = [float(percent) for percent, _ in best]
    named = [expected[int(label) + (expected.size == 1001)] for _, label in best]
    assert found[0] > 2 and np.allclose([np.sort(expected)[:-6:-1], named], found, rtol=0, atol=0.06), (options, said)


def check_classify():
    picture = scratch / "picture.png"
    Image.fromarray(pixels[0]).save(picture)
    Image.fromarray(pixels[0, :, :, 0]).save(scratch / "grey.png")
    (scratch / "labels.txt").write_text("".join(f"{number}\r\n" for number in range(1000)))
    nchw, nhwc = (1, 3, HEIGHT, WIDTH), pixels.shape
    normalised = ((pixels / 255 - IMAGENET[0]) / IMAGENET[1]).transpose(0, 3, 1, 2)

    path = onnx_classifier("float32", ["batch", *nchw[1:]], pixels.size, 1000)
    expect(path, normalised)
    expect(path, normalised, "--opencl")
    expect(path, ((pixels[..., ::-1] - [104, 117, 124]) / 60).transpose(0, 3, 1, 2),
           "--bgr", "--scale", "255", "--mean", "104,117,124", "--std", "60")
    expect(onnx_classifier("float16", (2, *nchw[1:]), pixels.size, 10), normalised.repeat(2, 0))
    expect(onnx_classifier("float32", nhwc, pixels.size, 1001, softmax=True), pixels / 127.5 - 1, logits=np.log)
    expect(onnx_classifier("uint8", nchw, pixels.size, 10, gain=0.001), pixels.transpose(0, 3, 1, 2))
    expect(onnx_classifier("float32", (1, 1, HEIGHT, WIDTH), HEIGHT * WIDTH, 10), pixels[None, ..., 0] / 255,
           "--scale", "1", picture="grey.png")
    expect(onnx_classifier("float32", (1, 3, "height", "width"), 3 * HEIGHT**2, 1000), normalised[..., 1:-1],
           "--size", str(HEIGHT))
    expect(tflite_classifier(np.uint8, nhwc, 1 / 128, 128, 1001), pixels, logits=lambda y: 0.1 * y)
    expect(tflite_classifier(np.int8, nhwc, 1 / 128, 0, 1000), pixels - 128.0, logits=lambda y: 0.1 * y)
    expect(tflite_classifier(np.int8, nchw, 0.0187, -14, 1000), np.rint(normalised / 0.0187 - 14).clip(-128, 127),
           logits=lambda y: 0.1 * y)

    refuses("classify", "--model", scratch / "absent.onnx", picture, saying="absent.onnx")
    refuses("classify", "--model", onnx_classifier("float32", (1, 5), 5, 10), picture, saying="NCHW or NHWC")
    refuses("classify", "--size", "64", picture, saying="only for an ONNX or TFLite file", status=2)
    for option, value in ("--mean", "1,2"), ("--mean", "1,2,3,4"), ("--std", "0"), ("--size", "1.5"), ("--crop", ""):
        refuses("classify", "--model", path, option, value, picture, saying=option + " takes", status=2)


def bright_cell_detector():
    """It has YuNet's outputs. A cell's score is its brightness, and its box is the cell itself."""
    nodes, outputs = [helper.make_node("ReduceMean", ["input"], ["gray"], axes=[1])], []
    constants = {"white": np.float32(255), "zero": np.float32(0), "list": np.int64([1, -1, 1]),
                 "cell": np.float32([0.5, 0.5, 0, 0])}
    for s in 8, 16, 32:
        nodes += [helper.make_node("AveragePool", ["gray"], [f"mean{s}"], kernel_shape=[s, s], strides=[s, s]),
                  helper.make_node("Reshape", [f"mean{s}", "list"], [f"cells{s}"]),
                  helper.make_node("Div", [f"cells{s}", "white"], [f"cls_{s}"]),
                  helper.make_node("Identity", [f"cls_{s}"], [f"obj_{s}"]),
                  helper.make_node("Mul", [f"cells{s}", "zero"], [f"zeros{s}"]),
                  helper.make_node("Add", [f"zeros{s}", "cell"], [f"bbox_{s}"])]
        outputs += [helper.make_tensor_value_info(f"{kind}_{s}", 1, None) for kind in ("cls", "obj", "bbox")]
    graph = helper.make_graph(nodes, "", [helper.make_tensor_value_info("input", 1, [1, 3, "h", "w"])], outputs,
                              [numpy_helper.from_array(np.array(value), name) for name, value in constants.items()])
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 13)])
    (scratch / "detector.onnx").write_bytes(model.SerializeToString())
    return scratch / "detector.onnx"


def check_detect():
    model, frames, drawn = bright_cell_detector(), scratch / "frames.nv12", scratch / "drawn.png"
    luma = np.full((96, 128), 16, np.uint8)
    luma[32:48, 80:96] = 235
    frame = luma.tobytes() + bytes([128]) * (48 * 128)
    frames.write_bytes(2 * frame)
    Image.fromarray(np.where(luma == 235, 255, 0).astype(np.uint8)).save(scratch / "square.png")
    common, face = ["--size", "64", "--output", drawn, model], " 80.0 32.0 96.0 48.0 1.000\n"
    for options in [], ["--opencl"]:
        assert run("detect", *options, *common, scratch / "square.png") == "0" + face
        assert run("detect", *options, "--nv12", "128x96", *common, frames) == "0" + face + "1" + face
        assert Image.open(drawn).getpixel((80, 40)) == (0, 255, 0)
    frames.write_bytes(frame + frame[:100])
    refuses("detect", "--nv12", "128x96", *common, frames, saying="is cut short: it has 100 of 18432 bytes")
    frames.write_bytes(b"")
    refuses("detect", "--nv12", "128x96", *common, frames, saying="has no frames")
    refuses("detect", "--nv12", "128x96", *common, scratch / "absent", saying="cannot open")
    refuses("detect", model, saying="a model and one input", status=2)
    for option, value in ("--nv12", "127x96"), ("--nv12", "128"), ("--size", "8"), ("--threshold", "2"):
        refuses("detect", option, value, model, frames, saying=option + " takes", status=2)


def pytorch_result(name, dtype):
    content = (here / "expected.safetensors").read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    entry = json.loads(content[8:start])[name]
    return np.frombuffer(content[start:][slice(*entry["data_offsets"])], dtype).reshape(entry["shape"])


def check_encode():
    sentences = [str(row[row != 0].tolist()) for row in pytorch_result("ids", np.int64)]
    expected = pytorch_result("sentence-transformers/all-MiniLM-L6-v2", np.float32)
    for options in [], ["--opencl"]:
        run("encode", *options, "--output", scratch / "vectors.npy", *sentences)
        error = np.abs(np.load(scratch / "vectors.npy") - expected).max()
        print("encode", *options, f"differs from PyTorch by {error:.1e}")
        assert error <= 1e-5
    (scratch / "empty").mkdir()
    refuses("encode", "--model", scratch / "empty", "101 102", saying="onnx/model.onnx")
    refuses("encode", "--model", onnx_classifier("float32", (1, 5), 5, 10), "101 102", saying="input_ids")
    refuses("encode", "101 30522 102", saying="30522")


if len(sys.argv) != 2:
    sys.exit(__doc__)
programs = pathlib.Path(sys.argv[1])
with tempfile.TemporaryDirectory() as folder:
    scratch = pathlib.Path(folder)
    check_classify()
    check_detect()
    check_encode()
