"""The models in PyTorch, for the scripts that compare weft with it. Needs torch, timm and transformers."""

import timm
import torch


def random_cnn(architecture, seed=0):
    """timm starts many batch norms at zero, which would hide most layers. These get random parameters, and the
    statistics of a random batch, so that every layer's output is near 1."""
    torch.manual_seed(seed)
    model = timm.create_model(architecture)
    with torch.no_grad():
        for layer in model.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.weight.uniform_(0.25, 0.75)
                layer.bias.uniform_(0, 0.5)
                layer.momentum = 1
        model.train()(torch.randn(4, 3, 224, 224))
    return model.eval()


def random_minilm(seed=0):
    from transformers import BertConfig, BertModel

    torch.manual_seed(seed)
    model = BertModel(BertConfig(hidden_size=384, num_hidden_layers=6, num_attention_heads=12, intermediate_size=1536,
                                 initializer_range=0.06))
    with torch.no_grad():
        for parameter in model.parameters():
            if parameter.dim() == 1:
                parameter += 0.1 * torch.randn_like(parameter)
    return model.eval()
