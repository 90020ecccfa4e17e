"""Writes the fixtures of safetensors.cpp with the format's own package. Needs torch and safetensors."""

from pathlib import Path

import torch
from safetensors.torch import save_file

folder = Path(__file__).parent / "fixtures" / "safetensors"
folder.mkdir(exist_ok=True)

tensors = {}
for name in "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32 float64".split():
    tensors[name] = torch.tensor([[0, 1, 2], [3, 100, 127]]).to(getattr(torch, name))
tensors["empty"] = torch.zeros(2, 0, 3)
tensors["scalar"] = torch.tensor(-1.5)
tensors['naïve "name"\n'] = torch.tensor([[1.0, 3.0], [2.0, 4.0]])
# The package writes several keys of metadata in no fixed order.
save_file(tensors, folder / "types.safetensors", {"format": "pt"})

save_file({}, folder / "nothing.safetensors")
save_file({"eight": torch.ones(4).to(torch.float8_e4m3fn), "complex": torch.ones(2, dtype=torch.complex64),
           "plain": torch.tensor([0.1], dtype=torch.float64)}, folder / "foreign.safetensors", {"a": "1", "b": ""})
