"""Writes the files of this folder, given `torch` and `onnxscript`. They are from PyTorch 2.10.0.

Each model has a file from either exporter, and one with inputs and PyTorch's own outputs.
"""

from pathlib import Path

import numpy as np
import onnx
import torch
from torch import nn
from torch.nn import functional

torch.manual_seed(0)


class Function(nn.Module):
    def __init__(self, function, layer=None):
        super().__init__()
        self.function, self.layer = function, layer

    def forward(self, x):
        return self.function(x, self.layer)


def trained(normalization):
    for statistic in (normalization.running_mean, normalization.running_var, normalization.weight):
        nn.init.uniform_(statistic, 0.5, 2)
    return normalization


def moves(x, _layer):
    shortcut = functional.pad(x[:, :, ::2, ::2], (0, 0, 0, 0, 1, 1)).view(x.size(0), -1)
    middle = x.transpose(1, 2).flatten(1)[:, 1:4] * 2 + 1
    return torch.cat([shortcut, x.permute(0, 2, 3, 1).mean((1, 2)), middle, x[:, 0, 1] / 3], 1)


def gates(x, layer):
    a, b = layer(x).chunk(2, -1)
    gate = torch.sigmoid(b.mean(-1, keepdim=True)).expand_as(a)
    return (a * gate + torch.stack(x.unbind(-1)[:2], -1) ** 2).repeat(1, 2, 1).float()


MODELS = {
    "convolutions": (
        nn.Sequential(
            *(nn.Conv2d(2, 4, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
            *(trained(nn.BatchNorm2d(4)), nn.ReflectionPad2d(1), nn.AvgPool2d(3, 1, 1)),
            *(nn.Conv2d(4, 8, 3, padding="same", groups=2), nn.SiLU(), nn.AdaptiveAvgPool2d(1)),
            *(nn.Flatten(), nn.Dropout(), nn.Linear(8, 3)),
        ),
        (1, 2, 4, 4),
    ),
    "layers": (
        nn.Sequential(
            *(nn.Linear(5, 6), nn.GELU(), trained(nn.BatchNorm1d(6)), nn.Linear(6, 6, bias=False)),
            *(nn.GELU("tanh"), nn.Linear(6, 4), nn.Tanh(), nn.Linear(4, 2), nn.Sigmoid()),
        ),
        (3, 5),
    ),
    "moves": (Function(moves), (2, 3, 4, 4)),
    "gates": (Function(gates, nn.Linear(5, 4)), (1, 3, 5)),
}

for name, (model, shape) in MODELS.items():
    folder, inputs = Path(__file__).parent, torch.rand(8, *shape) * 2 - 1
    np.savez(folder / name, inputs=inputs, output=model.eval()(inputs[0]).detach())
    torch.onnx.export(model, (inputs[0],), folder / f"{name}.torchscript.onnx", dynamo=False)
    torch.onnx.export(model, (inputs[0],), path := folder / f"{name}.dynamo.onnx", dynamo=True)
    proto = onnx.load(path, load_external_data=False)
    for node in proto.graph.node:
        node.ClearField("metadata_props")  # It holds the paths of the source files.
    onnx.save(proto, path)
