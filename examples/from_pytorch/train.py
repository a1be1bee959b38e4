"""Trains a classifier of road signs in PyTorch, and exports it as `float.onnx`.

It also writes new frames to `frames.bin`, and PyTorch's scores for them to `pytorch.txt`.
"""

import numpy as np
import torch
from signs import as_planes, draw
from torch import nn


def as_tensor(frames):
    return torch.from_numpy(as_planes(frames))


def block(inputs, outputs):
    return nn.Conv2d(inputs, outputs, 3, stride=2, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()


torch.manual_seed(0)
random = np.random.default_rng(0)

features = *block(3, 8), *block(8, 16), *block(16, 32)
network = nn.Sequential(*features, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(32, 4))

optimizer = torch.optim.Adam(network.parameters(), 0.005)
for _ in range(300):
    frames, labels = draw(32, random)
    optimizer.zero_grad()
    nn.functional.cross_entropy(network(as_tensor(frames)), torch.from_numpy(labels)).backward()
    optimizer.step()

model = nn.Sequential(network, nn.Softmax(dim=1)).eval()
one_frame = torch.zeros(1, 3, 32, 32)
names = {"input_names": ["image"], "output_names": ["scores"]}
torch.onnx.export(model, (one_frame,), "float.onnx", **names, external_data=False, verbose=False)

frames, labels = draw(200, random)
answers = model(as_tensor(frames)).detach().numpy()
frames.tofile("frames.bin")
np.savetxt("pytorch.txt", answers, "%f")
print(f"PyTorch gets {np.sum(answers.argmax(1) == labels)} of {len(labels)} new frames right.")
