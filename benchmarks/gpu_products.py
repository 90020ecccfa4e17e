"""Times products and convolutions in PyTorch, with TF32 off, beside weft's on the same GPU. It fails if the results
differ.

usage: gpu_products.py PATH/TO/bench_gpu_products [PREFIX...]

Prefixes such as sgemm or conv leave out the cases whose names start otherwise.
"""

import sys
import tempfile
from functools import partial

import torch
import torch.nn.functional as F

from gpu_peer import new_report, relative_difference, save, time_on_gpu, weft_result
from peer_script import arguments, weft_milliseconds

PRODUCTS = {
    **{f"sgemm_{n}": ((n, n), (n, n)) for n in (4096, 2048, 1024, 4001, 1001)},
    "matrix_vector": ((8192, 8192), (8192,)),
    "vector_matrix": ((8192,), (8192, 8192)),
    "rows_4": ((4, 8192), (8192, 8192)),
    "rows_16": ((16, 8192), (8192, 8192)),
    "dot": ((1 << 25,), (1 << 25,)),
    "heads": ((384, 128, 32), (384, 32, 128)),
    **{f"half_{n}": ((n, n), (n, n)) for n in (4096, 2048, 1000, 4001)},
}
CONVOLUTIONS = {
    "conv_3x3": ((32, 128, 28, 28), (128, 128, 3, 3)),
    "conv_5x5": ((32, 32, 56, 56), (64, 32, 5, 5)),
    "conv_1x1": ((32, 512, 28, 28), (128, 512, 1, 1)),
    "grouped": ((32, 128, 56, 56), (128, 4, 3, 3)),
    "depthwise": ((32, 144, 56, 56), (144, 1, 3, 3)),
}


def operands(name, shapes):
    dtype = torch.float16 if name.startswith("half") else torch.float32
    return [save(folder, f"{name}.{side}", torch.randn(shape, device="cuda", dtype=dtype))
            for side, shape in zip("ab", shapes)]


def cases(prefixes):
    """Saves the operands, and yields the name and PyTorch's function of each case."""
    for name, shapes in PRODUCTS.items():
        if name.startswith(prefixes):
            yield name, partial(torch.matmul, *operands(name, shapes))
    if "bytes_4096_transposed".startswith(prefixes):
        a, b = (save(folder, f"bytes_4096.{side}", torch.randint(-128, 128, (4096, 4096), dtype=torch.int8))
                for side in "ab")
        yield "bytes_4096", partial(torch._int_mm, a, b)
        yield "bytes_4096_transposed", partial(torch._int_mm, a, b.T)
    for name, (a, b) in CONVOLUTIONS.items():
        if name.startswith(prefixes):
            pair = operands(name, (a, b))
            for layout, form in ("nhwc", torch.channels_last), ("nchw", torch.contiguous_format):
                yield f"{name}_{layout}", partial(F.conv2d, *(x.contiguous(memory_format=form) for x in pair),
                                                  padding=b[2] // 2, groups=a[1] // b[1])


if not arguments:
    sys.exit(__doc__)
torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
torch.backends.cudnn.benchmark = True
torch.manual_seed(0)
with tempfile.TemporaryDirectory() as folder:
    functions = dict(cases(tuple(arguments[1:] or [""])))
    weft = weft_milliseconds(arguments[0], folder)
    report = new_report()
    for title, function in functions.items():
        expected = function().permute(0, 2, 3, 1) if title.endswith("nhwc") else function()
        difference = relative_difference(weft_result(folder, title), expected)
        tolerance = {torch.float32: 1e-4, torch.float16: 1e-3, torch.int32: 0}[expected.dtype]
        report.add(title, weft[title], {"eager": time_on_gpu(function)}, difference, tolerance)
    report.finish()
