"""Times networks with seeded random weights in PyTorch beside weft's on the same GPU, in float and in half. weft loads
each from an ONNX file that this script exports. It fails if the results differ, or if half changes a clear top label.
It also times weft's first ResNet-50, with empty kernel caches and with full ones. Needs torch, timm, transformers and
onnxscript.

usage: gpu_networks.py PATH/TO/bench_gpu_networks [PREFIX...]

A prefix, resnet50 or minilm, leaves out the other. PyTorch runs as a user who wants speed runs it: with the norms
folded, the channels last and a CUDA graph. In float it keeps its default of TF32 for convolutions. In half it is also
compiled and frozen.
"""

import copy
import multiprocessing
import os
import sys
import tempfile
import traceback
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

# Each case compiles in a process of its own.
os.environ |= {"TORCHINDUCTOR_FREEZING": "1", "TORCHINDUCTOR_COMPILE_THREADS": "1"}

import torch
import torch.nn.functional as F
from torch.fx.experimental.optimization import fuse

from gpu_peer import new_report, relative_difference, save, time_on_gpu, weft_result
from peer_script import arguments, weft_milliseconds

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "examples" / "models"))
from reference import random_cnn, random_minilm  # noqa: E402


class SentenceEncoder(torch.nn.Module):
    """Token 0 is padding."""

    def __init__(self):
        super().__init__()
        self.model = random_minilm()

    def forward(self, ids):
        mask = ids != 0
        tokens = self.model(ids, attention_mask=mask[:, None, None, :]).last_hidden_state
        return F.normalize((tokens * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))


def network(name):
    """The model and 64 inputs, which are the same in every process."""
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    if name != "minilm":
        return random_cnn(name), torch.randn(64, 3, 224, 224)
    model = SentenceEncoder().eval()
    return model, torch.randint(1, 30522, (64, 128)) * (torch.arange(128) < torch.randint(64, 129, (64, 1)))


def export(name, folder):
    """One file serves both batch sizes."""
    model, inputs = network(name)
    torch.onnx.export(model, (inputs[:2],), f"{folder}/{name}.onnx", dynamic_shapes=({0: "batch"},),
                      external_data=False, verbose=False)


def time_graph(function):
    """A CUDA graph leaves out the host's share of each launch."""
    function()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        function()
    return time_on_gpu(graph.replay)


def converted(model, inputs, dtype):
    if not inputs.is_floating_point():
        return copy.deepcopy(model).to(dtype), inputs
    form = {"dtype": dtype, "memory_format": torch.channels_last}
    return fuse(model).to(**form), inputs.to(**form)


def time_peers(name, batch, folder, everyone, turn):
    """The result in strict float, and the times in float and in half. Only one process at a time tunes or times."""
    try:
        model, inputs = network(name)
        model, inputs = model.cuda(), save(folder, f"{name}_batch{batch}", inputs[:batch])
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            expected = model(inputs).cpu().numpy()
        torch.backends.cudnn.benchmark = True
        in_float, in_half = (converted(model, inputs, dtype) for dtype in (torch.float32, torch.float16))
        everyone.wait()
        with turn:
            default, half = (time_graph(partial(*case)) for case in (in_float, in_half))
        everyone.wait()
        compiled = partial(torch.compile(in_half[0]), in_half[1])
        compiled()
        everyone.wait()
        with turn:
            return expected, {"default": default}, {"half": half, "frozen": time_graph(compiled)}
    except BaseException:
        traceback.print_exc()  # the other processes only learn that one has failed
        everyone.abort()
        raise


def changes_label(actual, expected):
    """Random weights leave some labels within a rounding of the next."""
    best, second = expected.topk(2).values.T
    return bool(((actual.argmax(1) != expected.argmax(1)) & (best - second > 2e-3 * best.abs())).any())


def print_first_runs(program, folder):
    """NVIDIA's driver has a cache of its own."""
    caches = {"WEFT_CACHE_DIR": f"{folder}/kernels", "CUDA_CACHE_PATH": f"{folder}/driver"}
    settings = [f"{name}={path}" for name, path in caches.items()]
    for state in "empty", "full":
        times = weft_milliseconds("env", *settings, program, folder, "resnet50", "first")
        print(f"The first ResNet-50 with {state} caches: {times['first']:.0f} ms, "
              f"after {times['opening']:.0f} ms to open the device")


def main(folder, program, *prefixes):
    wanted = tuple(prefix.partition("_batch")[0] for prefix in prefixes or [""])
    names = [name for name in ("resnet50", "minilm") if name.startswith(wanted)]
    cases = [(name, batch) for name in names for batch in (1, 64)]
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(len(cases) + len(names), context) as pool:
        everyone, turn = manager.Barrier(len(cases)), manager.Lock()
        exports = [pool.submit(export, name, folder) for name in names]
        peers = {f"{name}_batch{batch}": pool.submit(time_peers, name, batch, folder, everyone, turn)
                 for name, batch in cases}
    weft = {}
    for name, exported in zip(names, exports):
        exported.result()
        weft |= weft_milliseconds(program, folder, name)
    report = new_report()
    for case, timed in peers.items():
        expected, in_float, in_half = timed.result()
        expected = torch.from_numpy(expected).cuda()
        for title, times, tolerance in (case, in_float, 1e-4), (f"{case}_half", in_half, 1e-2):
            actual = weft_result(folder, title)
            is_mislabelled = case.startswith("resnet") and changes_label(actual, expected)
            report.add(title, weft[title], times, 1 if is_mislabelled else relative_difference(actual, expected),
                       tolerance)
    if "resnet50" in names:
        print_first_runs(program, folder)
    report.finish()


if __name__ == "__main__":
    if not arguments:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch, *arguments)
