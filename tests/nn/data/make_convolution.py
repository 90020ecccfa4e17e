#!/usr/bin/env python3
"""Writes PyTorch's results for the tests that use conv_cases.hpp: each as its rank, its shape and its elements."""

from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F


def sixteenths(shape, seed):
    i = torch.arange(np.prod(shape)).reshape(shape) + 17 * seed
    return ((7 * i * i + 13 * i) % 1009 % 31 - 15).double() / 16


def save(name, results):
    joined = np.concatenate([[result.ndim, *result.shape, *result.flatten().tolist()] for result in results])
    np.save(Path(__file__).parent / f"convolution_{name}.npy", joined.astype(np.float32))


x = sixteenths((2, 4, 6, 5), 0)
w = sixteenths((4, 2, 3, 2), 1)
b = sixteenths((4,), 2)
save("plain", [F.conv2d(F.pad(x, (0, 1, 1, 2)), w, b, stride=(2, 1), dilation=(1, 2), groups=2)])
save("linear", [F.linear(x, sixteenths((4, 5), 1), b)])
save(
    "variants",
    [
        F.conv_transpose2d(x, w, b, stride=(2, 3), padding=(1, 2), output_padding=(1, 0), groups=2),
        F.conv3d(sixteenths((1, 4, 4, 3, 5), 0), sixteenths((4, 2, 2, 3, 2), 1), b, (2, 1, 1), (1, 1, 0), (1, 1, 2), 2),
    ],
)

q, k, v = sixteenths((2, 2, 3, 4), 0), sixteenths((2, 2, 5, 4), 1), sixteenths((2, 2, 5, 3), 2)
additive = sixteenths((2, 1, 3, 5), 3)
allowed = additive > 0
allowed[1, 0, 1] = False
save(
    "attention",
    [
        F.scaled_dot_product_attention(q, k, v),
        F.scaled_dot_product_attention(q, k, v, is_causal=True, scale=2),
        F.scaled_dot_product_attention(q, k, v, additive),
        F.scaled_dot_product_attention(q, k, v, allowed),
    ],
)
