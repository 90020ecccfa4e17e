"""Times common statements under torch.compile, beside weft's on the same GPU.

usage: gpu_table.py PATH/TO/bench_gpu_table [SCALE]
"""

import math
import statistics
import subprocess
import sys
import time

import torch
import torch.nn.functional as F

scale = int(sys.argv[2]) if len(sys.argv) > 2 else 1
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


def milliseconds(function, operands, batch=20):
    function(*operands)
    times = []
    for _ in range(9):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(batch):
            function(*operands)
        torch.cuda.synchronize()
        times.append(1e3 * (time.perf_counter() - start) / batch)
    return statistics.median(times)


lines = subprocess.run([sys.argv[1], str(scale)], stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
weft = {name: float(value) for name, value in map(str.split, lines)}
print(torch.cuda.get_device_name(), "with PyTorch", torch.__version__)
print(f"{'ms':18}{'weft':>8}{'compiled':>10}{'speedup':>9}")
for name, (shape, statement) in STATEMENTS.items():
    compiled = milliseconds(torch.compile(statement), [torch.randn(shape, device="cuda") for _ in range(3)])
    print(f"{name:18}{weft[name]:8.3f}{compiled:10.3f}{compiled / weft[name]:9.2f}")
