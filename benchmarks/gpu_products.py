"""Times products, convolutions and networks with seeded random weights in PyTorch beside weft's on the same GPU: in
strict float, and the networks also with PyTorch's default TF32, and both sides in half. It fails if the results differ, or if
weft's second run allocates a buffer or builds a kernel. weft loads each network from an ONNX file that this script
exports. Needs torch, timm, transformers and onnxscript.

usage: gpu_products.py PATH/TO/bench_gpu_products [PREFIX...]

Prefixes such as sgemm or resnet50 leave out the cases whose names start otherwise.
"""

import copy
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch.fx.experimental.optimization import fuse

from peer_script import Report, arguments, milliseconds, weft_milliseconds

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "examples" / "models"))
from reference import random_cnn, random_minilm  # noqa: E402

PRODUCTS = {
    **{f"sgemm_{n}": ((n, n), (n, n)) for n in (4096, 2048, 1024, 4001, 1001)},
    "matrix_vector": ((8192, 8192), (8192,)),
    "vector_matrix": ((8192,), (8192, 8192)),
    "rows_4": ((4, 8192), (8192, 8192)),
    "rows_16": ((16, 8192), (8192, 8192)),
    "dot": ((1 << 25,), (1 << 25,)),
    "heads": ((384, 128, 32), (384, 32, 128)),
}
CONVOLUTIONS = {
    "conv_3x3": ((32, 128, 28, 28), (128, 128, 3, 3)),
    "conv_5x5": ((32, 32, 56, 56), (64, 32, 5, 5)),
    "conv_1x1": ((32, 512, 28, 28), (128, 512, 1, 1)),
    "grouped": ((32, 128, 56, 56), (128, 4, 3, 3)),
    "depthwise": ((32, 144, 56, 56), (144, 1, 3, 3)),
}


def is_wanted(name):
    return name.startswith(tuple(prefixes))


def recorded(function):
    """The same launches as a CUDA graph, which leaves out the host's share of each."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        function()
    return graph.replay


def save(name, values):
    np.save(folder / f"{name}.npy", values.cpu().numpy())
    return values.cuda()


def operands(name, shapes, dtype=torch.float32):
    return [save(f"{name}.{side}", torch.randn(shape, device="cuda", dtype=dtype)) for side, shape in zip("ab", shapes)]


def layer_cases():
    """Saves the operands, and yields the name and PyTorch's function of each case."""
    for name, shapes in PRODUCTS.items():
        if is_wanted(name):
            yield name, partial(torch.matmul, *operands(name, shapes))
    for n in 4096, 2048, 1000, 4001:
        yield f"half_{n}", partial(torch.matmul, *operands(f"half_{n}", [(n, n)] * 2, torch.float16))
    a, b = torch.randint(-128, 128, (2, 4096, 4096), dtype=torch.int8, device="cuda")
    save("bytes_4096.a", (a.int() + 128).byte())
    yield "bytes_4096", partial(torch._int_mm, a, save("bytes_4096.b", b))
    for name, (a, b) in CONVOLUTIONS.items():
        pair = operands(name, (a, b))
        for layout, form in ("nhwc", torch.channels_last), ("nchw", torch.contiguous_format):
            yield f"{name}_{layout}", partial(F.conv2d, *(x.contiguous(memory_format=form) for x in pair),
                                              padding=b[2] // 2, groups=a[1] // b[1])


class SentenceEncoder(torch.nn.Module):
    """Token 0 is padding."""

    def __init__(self):
        super().__init__()
        self.model = random_minilm()

    def forward(self, ids):
        mask = ids != 0
        tokens = self.model(ids, attention_mask=mask[:, None, None, :]).last_hidden_state
        return F.normalize((tokens * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))


def export(model, inputs, path):
    """One file serves both batch sizes."""
    torch.onnx.export(model, (inputs,), path, dynamic_shapes=({0: "batch"},), external_data=False, verbose=False)


def tuned_peers(name, model, inputs):
    """The times of a network as a user who wants speed runs it: norms folded, channels last, and replayed."""
    times = {}
    torch.backends.cudnn.allow_tf32 = True
    for peer, dtype in ("default", torch.float32), ("half", torch.float16):
        if name.startswith("minilm"):
            function = partial(copy.deepcopy(model).to(dtype), inputs)
        else:
            form = {"dtype": dtype, "memory_format": torch.channels_last}
            function = partial(fuse(model).to(**form), inputs.to(**form))
        function()
        times[peer] = milliseconds(recorded(function), torch.cuda.synchronize, 10)
    torch.backends.cudnn.allow_tf32 = False
    return times


def network_cases():
    for name in filter(is_wanted, ("resnet18", "resnet50", "minilm")):
        if name == "minilm":
            model = SentenceEncoder().eval()
            inputs = torch.randint(1, 30522, (64, 128)) * (torch.arange(128) < torch.randint(64, 129, (64, 1)))
        else:
            model, inputs = random_cnn(name), torch.randn(64, 3, 224, 224)
        export(model, inputs[:2], folder / f"{name}.onnx")
        model.cuda()
        for batch in 1, 64:
            yield f"{name}_batch{batch}", (model, save(f"{name}_batch{batch}", inputs[:batch]))


if not arguments:
    sys.exit(__doc__)
program, *prefixes = arguments
# A network runs at both of its batch sizes.
prefixes = dict.fromkeys(prefix.partition("_batch")[0] for prefix in prefixes or [""])
torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
torch.backends.cudnn.benchmark = True
torch.manual_seed(0)
with tempfile.TemporaryDirectory() as scratch, torch.no_grad():
    folder = Path(scratch)
    layers, networks = dict(layer_cases()), dict(network_cases())
    weft = {}
    for prefix in prefixes:
        weft |= weft_milliseconds(program, scratch, prefix)
    report = Report({"device": torch.cuda.get_device_name(), "PyTorch": str(torch.__version__)})
    plain = {name: partial(*case) for name, case in networks.items()}
    for name, function in (layers | plain).items():
        if name not in weft:
            continue
        expected = function().permute(0, 2, 3, 1) if name.endswith("nhwc") else function()
        actual = torch.from_numpy(np.load(folder / f"{name}.out.npy")).cuda()
        difference, largest = float((actual - expected).abs().max()), float(expected.abs().max())
        peers = {"eager": milliseconds(function, torch.cuda.synchronize, 10)}
        if name in networks:
            peers["graph"] = milliseconds(recorded(function), torch.cuda.synchronize, 10)
            peers |= tuned_peers(name, *networks[name])
            in_half = torch.from_numpy(np.load(folder / f"{name}_half.out.npy")).cuda()
            report.add(f"{name}_half", weft[f"{name}_half"], {"half": peers.pop("half")},
                       float((in_half - expected).abs().max()), 1e-2 * largest)
        relative = {torch.float32: 1e-4, torch.float16: 1e-3, torch.int32: 0}[expected.dtype]
        report.add(name, weft[name], peers, difference, 1e-3 if name in networks else relative * largest)
    report.finish()
