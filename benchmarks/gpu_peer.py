"""What the scripts that time PyTorch beside a program of gpu_cases.hpp share."""

import numpy as np
import torch

from peer_script import Report, milliseconds


def new_report():
    return Report({"device": torch.cuda.get_device_name(), "PyTorch": str(torch.__version__)})


def save(folder, name, values):
    """Gives weft an operand, and returns PyTorch's."""
    np.save(f"{folder}/{name}.npy", values.cpu().numpy())
    return values.cuda()


def weft_result(folder, name):
    return torch.from_numpy(np.load(f"{folder}/{name}.out.npy")).cuda()


def relative_difference(actual, expected):
    return float((actual - expected).abs().max() / expected.abs().max())


def time_on_gpu(function):
    return milliseconds(function, torch.cuda.synchronize, 10)
