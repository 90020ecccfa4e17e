"""Times sorts and scatters of 2^24 elements in PyTorch beside weft's on the same GPU. It fails if the results differ.

usage: gpu_sorts.py PATH/TO/bench_gpu_sorts

PyTorch's sorts also write indices. Its scatters do not wait for a check of their indices, as weft's do unless they are
"unchecked", and its float sums change from run to run.
"""

import tempfile
from functools import partial

import torch

from gpu_peer import new_report, relative_difference, save, time_on_gpu, weft_result
from peer_script import arguments, weft_milliseconds

COUNT = 1 << 24
SORTS = {
    "sort_float": (torch.float32, (COUNT,)),
    "sort_double": (torch.float64, (COUNT,)),
    "sort_rows": (torch.float32, (COUNT // 1000, 1000)),
}
# The type and the shape of the target.
SCATTERS = {
    "scatter_float": (torch.float32, (1 << 20,)),
    "scatter_few": (torch.float32, (1000,)),
    "scatter_sparse": (torch.float32, (COUNT,)),
    "scatter_rows": (torch.float32, (1 << 14, 64)),
    "scatter_int32": (torch.int32, (1 << 20,)),
    "scatter_int64": (torch.int64, (1 << 20,)),
}


def noise(dtype, shape):
    if dtype.is_floating_point:
        return torch.randn(shape, dtype=dtype, device="cuda")
    return torch.randint(-1000, 1000, shape, dtype=dtype, device="cuda")


def cases(folder):
    """Saves the operands, and yields the name and PyTorch's function of each case."""
    for name, (dtype, shape) in SORTS.items():
        yield name, partial(lambda x: x.sort().values, save(folder, f"{name}.values", noise(dtype, shape)))
    for name, (dtype, (size, *row)) in SCATTERS.items():
        target = save(folder, f"{name}.target", noise(dtype, (size, *row)))
        values = save(folder, f"{name}.values", noise(dtype, (COUNT // target[0].numel(), *row)))
        indices = save(folder, f"{name}.indices", torch.randint(size, (len(values),), device="cuda"))
        for case, own in (name, target), (f"{name}_unchecked", target.clone()):
            yield case, partial(own.index_add_ if row else own.scatter_add_, 0, indices, values)


torch.manual_seed(0)
with tempfile.TemporaryDirectory() as scratch:
    functions = dict(cases(scratch))
    weft = weft_milliseconds(arguments[0], scratch)
    report = new_report()
    for title, function in functions.items():
        expected = function()
        difference = relative_difference(weft_result(scratch, title), expected)
        tolerance = 1e-4 if title.startswith("scatter") and expected.is_floating_point() else 0
        report.add(title, weft[title], {"eager": time_on_gpu(function)}, difference, tolerance)
    report.finish()
