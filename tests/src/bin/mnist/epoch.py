"""Times PyTorch on what `cargo xtask mnist --time-epochs` times: `python epoch.py MNIST EPOCHS`."""

import gzip
import sys
import time
from itertools import pairwise
from pathlib import Path

import torch
from torch import nn


def half(widths: list[int]) -> nn.Sequential:
    """Dense layers with ReLU between them."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.ReLU()]
    return nn.Sequential(*layers[:-1])


def main() -> None:
    file = Path(sys.argv[1], "train-images-idx3-ubyte.gz").read_bytes()
    pixels = bytearray(gzip.decompress(file)[16:])
    images = torch.frombuffer(pixels, dtype=torch.uint8).reshape(-1, 784) / 255
    model = nn.Sequential(half([784, 256, 64, 8]), half([8, 64, 256, 784]))
    optimizer = torch.optim.Adam(model.parameters(), fused=True)
    loss = nn.BCEWithLogitsLoss(reduction="sum")
    torch.set_flush_denormal(True)
    for epoch in range(1, int(sys.argv[2]) + 1):
        started = time.perf_counter()
        for indices in torch.randperm(len(images)).chunk(235):
            batch = images[indices]
            optimizer.zero_grad()
            loss(model(batch), batch).backward()
            optimizer.step()
        print(f"epoch {epoch}: {time.perf_counter() - started:.2f} s")


if __name__ == "__main__":
    main()
