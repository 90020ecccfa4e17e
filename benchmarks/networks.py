"""Writes what bench_networks loads: each network with seeded random weights, as ONNX and, for the hand-written
ResNets, as safetensors.

    python benchmarks/networks.py FOLDER

Needs torch, timm, safetensors, onnx and onnxruntime.
"""

import sys
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from safetensors.torch import save_file

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "examples" / "models"))
from reference import random_cnn  # noqa: E402

if len(sys.argv) != 2:
    sys.exit(__doc__)
folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)

image = torch.randn(1, 3, 224, 224, generator=torch.Generator().manual_seed(1))
np.save(folder / "image.npy", image.numpy())
for name in "resnet18", "resnet50", "mobilenetv2_100":
    model = random_cnn(name)
    if name.startswith("resnet"):
        save_file(model.state_dict(), folder / f"{name}.safetensors")
    torch.onnx.export(model, (image,), folder / f"{name}.onnx", input_names=["input"], output_names=["output"],
                      external_data=False, verbose=False)


class Samples(quantization.CalibrationDataReader):
    def __init__(self):
        self.samples = iter([{"input": image.numpy()}])

    def get_next(self):
        return next(self.samples, None)


# Signed weights are ONNX Runtime's default, and may saturate on AVX2. Unsigned ones are exact, as weft is.
quantization.quant_pre_process(folder / "resnet18.onnx", folder / "prepared.onnx", skip_symbolic_shape=True)
for name, weights in ("u8s8", quantization.QuantType.QInt8), ("u8u8", quantization.QuantType.QUInt8):
    quantization.quantize_static(folder / "prepared.onnx", folder / f"resnet18_{name}.onnx", Samples(),
                                 quant_format=quantization.QuantFormat.QOperator, per_channel=name == "u8s8",
                                 activation_type=quantization.QuantType.QUInt8, weight_type=weights)
(folder / "prepared.onnx").unlink()

random = np.random.default_rng(1)
right = random.integers(-128, 128, (1024, 1024), np.int8)
np.save(folder / "gemm_left.npy", random.integers(0, 256, (1024, 1024), np.uint8))
np.save(folder / "gemm_right.npy", right)
for name, weights, zero in ("u8s8", right, np.int8(0)), ("u8u8", right.view(np.uint8) ^ 128, np.uint8(128)):
    constants = {"right": weights, "left_zero": np.uint8(120), "right_zero": zero}
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node("MatMulInteger", ["input", *constants], ["output"])], name,
        [onnx.helper.make_tensor_value_info("input", onnx.TensorProto.UINT8, right.shape)],
        [onnx.helper.make_tensor_value_info("output", onnx.TensorProto.INT32, right.shape)],
        [onnx.numpy_helper.from_array(np.asarray(value), key) for key, value in constants.items()])
    onnx.save(onnx.helper.make_model_gen_version(graph, opset_imports=[onnx.helper.make_opsetid("", 13)]),
              folder / f"gemm_{name}.onnx")
