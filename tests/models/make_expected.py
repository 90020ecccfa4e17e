"""Writes PyTorch's results for check.cpp and examples.py. Needs torch, timm, transformers, safetensors and Pillow.

    make_expected.py                  the pretrained models' results, in expected.safetensors beside this file
    make_expected.py --random FOLDER  ResNets with seeded random weights and their results, for a machine that cannot
                                      download; then run `check_models FOLDER FOLDER/expected.safetensors PICTURES`
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from safetensors.torch import save_file
from transformers import AutoModel

here = Path(__file__).resolve().parent
examples = here.parent.parent / "examples"
sys.dont_write_bytecode = True
sys.path.insert(0, str(examples / "models"))
from reference import random_cnn  # noqa: E402

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("--random", type=Path, metavar="FOLDER")
folder = parser.parse_args().random
torch.set_grad_enabled(False)


def saved(name, model):
    (folder / name).mkdir(parents=True, exist_ok=True)
    save_file(model.state_dict(), folder / name / "model.safetensors")
    return model


# The photograph is only cropped, so that both sides start from the same numbers.
photo = torch.tensor(np.array(Image.open(examples / "data" / "chelsea.png").convert("RGB")))[:224, 100:324]
image = ((photo - 128.0) / 64).permute(2, 0, 1)[None]
expected = {}
for name in ["timm/resnet18.a1_in1k", "timm/resnet50.a1_in1k"]:
    if folder:
        model = saved(name, random_cnn(name.removeprefix("timm/").split(".")[0]))
    else:
        model = timm.create_model("hf-hub:" + name, pretrained=True).eval()
    expected[name] = model(image)

if not folder:
    # "The cat sits outside.", "A man is playing guitar." and "Hello", padded with zeros.
    ids = torch.tensor([[101, 1996, 4937, 7719, 2648, 1012, 102, 0], [101, 1037, 2158, 2003, 2652, 2858, 1012, 102],
                        [101, 7592, 102, 0, 0, 0, 0, 0]])
    mask = ids != 0
    name = "sentence-transformers/all-MiniLM-L6-v2"
    model = saved(name()) if folder else AutoModel.from_pretrained(name).eval()
    tokens = model(input_ids=ids, attention_mask=mask.long()).last_hidden_state
    pooled = (tokens * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
    expected |= {"ids": ids, "mask": mask, name: torch.nn.functional.normalize(pooled)}
save_file(expected, (folder or here) / "expected.safetensors")
