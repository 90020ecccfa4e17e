"""Times common statements in PyTorch, eager and compiled, beside weft's on the same GPU. At the plain size, it fails if
their results differ.

usage: gpu_table.py PATH/TO/bench_gpu_table [SCALE]
"""

import math
import tempfile
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F

from peer_script import Report, arguments, milliseconds, weft_milliseconds

scale = int(arguments[1]) if len(arguments) > 1 else 1
flat, matrix, square = (scale << 26,), (16384 * scale, 4096), (round(1024 * math.sqrt(scale)) * 8,) * 2
STATEMENTS = {
    "multiply_add": (flat, lambda a, b, c: a * b + c),
    "gelu": (flat, lambda a, b, c: 0.5 * a * (1 + torch.tanh(0.79788456 * (a + 0.044715 * a * a * a)))),
    "squared_distance": (flat, lambda a, b, c: ((a - b) ** 2).sum()),
    "column_sums": (matrix, lambda a, b, c: a.sum(0)),
    "softmax": (matrix, lambda a, b, c: torch.softmax(a, -1)),
    "layer_norm": (matrix, lambda a, b, c: F.layer_norm(a + b, (4096,), c[0], c[1])),
    "transposed_add": (square, lambda a, b, c: a + b.T),
}


def load(name):
    return torch.from_numpy(np.load(f"{folder}/{name}.npy")).cuda()


with tempfile.TemporaryDirectory() as folder:
    weft = weft_milliseconds(arguments[0], str(scale), *([folder] if scale == 1 else []))
    report = Report({"device": torch.cuda.get_device_name(), "PyTorch": str(torch.__version__)})
    for name, (shape, statement) in STATEMENTS.items():
        operands = [load(x).reshape(shape) if scale == 1 else torch.randn(shape, device="cuda") for x in "abc"]
        forms = {"eager": partial(statement, *operands), "compiled": partial(torch.compile(statement), *operands)}
        peers = {form: milliseconds(function, torch.cuda.synchronize, 20) for form, function in forms.items()}
        difference = math.nan if scale > 1 else max(
            float((load(name) - function()).abs().max() / function().abs().max()) for function in forms.values())
        report.add(name, weft[name], peers, difference, 1e-4 if scale == 1 else None)
    report.finish()
