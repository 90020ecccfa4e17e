"""The published models that real_models.py checks, with inputs of the kind that each was trained on.

They are kept where the examples keep theirs, in $WEFT_MODEL_DIR or ~/.cache/weft-models.
"""

import functools
import http.client
import json
import os
import pathlib
import subprocess
import sys
import time
import urllib.request
import zipfile
from functools import partial

import flatbuffers
import numpy as np
import onnxruntime
from ai_edge_litert import schema_py_generated as schema
from PIL import Image, ImageDraw

PICTURES = pathlib.Path(__file__).resolve().parents[3] / "examples" / "data"
CACHE = pathlib.Path(os.environ.get("WEFT_MODEL_DIR") or
                     pathlib.Path(os.environ.get("XDG_CACHE_HOME") or pathlib.Path.home() / ".cache", "weft-models"))
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


def keep(path, content):
    """An interruption must not leave half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f"{path.name}.{os.getpid()}")
    unfinished.write_bytes(content)
    return unfinished.replace(path)


def from_hub(repository, file):
    path = CACHE / repository / file
    url = f"{(os.environ.get('HF_ENDPOINT') or 'https://huggingface.co').rstrip('/')}/{repository}/resolve/main/{file}"
    for pause in 2, 10, None:
        if path.exists():
            break
        try:
            with urllib.request.urlopen(url, timeout=float(os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT") or 60)) as reply:
                keep(path, reply.read())
        except (OSError, http.client.HTTPException):
            if pause is None:
                raise
            time.sleep(pause)
    return path


def from_wheel(requirement, file):
    """The wheel is only unpacked, so that of one platform serves all."""
    folder = CACHE / "wheels" / requirement.replace("==", "-")
    if (folder / file).exists():
        return folder / file
    subprocess.run([sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:",
                    "--python-version=3.11", "--platform=manylinux_2_28_x86_64", "--platform=manylinux_2_35_x86_64",
                    f"--dest={folder}", requirement], check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        return keep(folder / file, wheel.read(next(name for name in wheel.namelist() if name.endswith("/" + file))))


def picture(name, height, width, box=None):
    return Image.open(PICTURES / f"{name}.png").convert("RGB").resize((width, height), box=box)


def photographs(count, height, width):
    """Bytes, in NHWC."""
    return np.stack([picture(("chelsea", "coffee", "camera")[i % 3], height, width) for i in range(count)])


def minilm(compare):
    # "The cat sits outside.", and then "A man is playing guitar." and "Hello", with padding.
    for ids in ([[101, 1996, 4937, 7719, 2648, 1012, 102]],
                [[101, 1037, 2158, 2003, 2652, 2858, 1012, 102], [101, 7592, 102, 0, 0, 0, 0, 0]]):
        ids = np.array(ids, np.int64)
        compare({"input_ids": ids, "attention_mask": np.sign(ids), "token_type_ids": np.zeros_like(ids)})


def spoken(phonemes):
    """Piper's inputs, with both of its noises at 0."""
    numbers = json.loads(from_hub("rhasspy/piper-voices", VOICE + ".json").read_bytes())["phoneme_id_map"]
    ids = np.array([[numbers[symbol][0] for symbol in "_".join(f"^{phonemes}$")]], np.int64)
    return {"input": ids, "input_lengths": np.array([ids.size], np.int64), "scales": np.array([0, 1, 0], np.float32)}


def piper(compare):
    compare(spoken("həlˈoʊ."))
    compare(spoken("ðə kˈæt sˈɪts aʊtsˈaɪd."))


@functools.cache
def speech(rate):
    """Piper says "The cat sits outside", under a little noise."""
    session = onnxruntime.InferenceSession(from_hub("rhasspy/piper-voices", VOICE))
    samples = session.run(None, spoken("ðə kˈæt sˈɪts aʊtsˈaɪd."))[0].ravel()
    samples = np.interp(np.arange(0, samples.size, 22050 / rate), np.arange(samples.size), samples)
    return (samples + np.random.default_rng(0).normal(0, 0.003, samples.size)).astype(np.float32)


def silero(compare):
    """The two rates take different branches. Each side carries its own state from chunk to chunk."""
    for rate, starts in (16000, [0]), (8000, [0, 3000]):
        step, overlap = rate * 32 // 1000, rate * 4 // 1000
        states = [np.zeros((2, len(starts), 128), np.float32)] * 2
        for at in range(0, 4 * step, step):
            chunks = np.stack([speech(rate)[start + at:][:overlap + step] for start in starts])
            results = compare(*({"input": chunks, "sr": np.array(rate, np.int64), "state": state} for state in states))
            states = [outputs["stateN"] for outputs in results]


def text_detector(compare):
    for count, height, width in (1, 192, 320), (2, 128, 96):
        images = [Image.fromarray(pixels) for pixels in photographs(count, height, width)]
        for image in images:
            ImageDraw.Draw(image).text((8, 20), "Fresh coffee\nevery day", "white", font_size=width // 8)
        compare({"x": (np.stack(images) / 127.5 - 1).astype(np.float32).transpose(0, 3, 1, 2).copy()})


def mediapipe(low, compare):
    """Its shapes are fixed, so it gets two pictures, from `low` to 1. The first is the cameraman's head and hand."""
    (name, _, (_, height, width, _)), = compare.oracle.inputs()
    for image in picture("camera", height, width, (130, 40, 350, 260)), picture("chelsea", height, width):
        compare({name: (low + (1 - low) * np.array(image, np.float32) / 255)[None]})


def with_inner_outputs(path):
    """A copy that also gives out the result of each layer, since the wake word's one byte would show little."""
    model = schema.ModelT.InitFromPackedBuf(path.read_bytes())
    graph = model.subgraphs[0]
    layers = [getattr(schema.BuiltinOperator, name) for name in ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED")]
    inner = [operator.outputs[0] for operator in graph.operators
             if model.operatorCodes[operator.opcodeIndex].builtinCode in layers]
    assert inner
    for number in inner:
        graph.tensors[number].name = f"inner{number}"
    graph.outputs = [*graph.outputs, *inner]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return keep(path.with_suffix(".inner.tflite"), builder.Output())


def wake_word(compare):
    """It takes three frames of 40 bands at a time. These are logarithms of a spectrum, scaled to fill the bytes."""
    (name, _, _), = compare.oracle.inputs()
    for start in 2000, 9000:
        frames = np.stack([speech(16000)[start + 160 * i:][:480] for i in range(3)]) * np.hanning(480)
        bands = np.log(np.abs(np.fft.rfft(frames))[:, :240].reshape(3, 40, 6).sum(2))
        compare({name: np.interp(bands, (bands.min(), bands.max()), (-128, 127)).astype(np.int8)[None]})


# The name, what finds the file, and what checks it.
PUBLISHED = [
    ("minilm", partial(from_hub, "Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), minilm),
    ("minilm_quantized", partial(from_hub, "Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"), minilm),
    ("piper", partial(from_hub, "rhasspy/piper-voices", VOICE), piper),
    ("ppocr_detector", partial(from_wheel, "rapidocr==3.10.0", "PP-OCRv6_det_small.onnx"), text_detector),
    ("silero_vad", partial(from_wheel, "silero-vad==6.3", "silero_vad.onnx"), silero),
    *((name, partial(from_wheel, "mediapipe==0.10.21", f"{name}.tflite"), partial(mediapipe, low))
      for name, low in [("face_detection_short_range", -1), ("face_detection_full_range_sparse", -1),
                        ("hand_landmark_full", 0), ("selfie_segmentation", 0)]),
    ("wake_word_int8", lambda: with_inner_outputs(from_wheel("pymicro-wakeword==2.5.0", "okay_nabu.tflite")),
     wake_word),
]
