"""One step and one epoch of the paper's autoencoder, beside PyTorch, jax-js and TensorFlow.js.

Lowland's time is the difference between two whole fits, so it includes batching, validation and checkpoints. The
peers repeat one batch that is already in place.
"""

import argparse
import itertools
import time
from collections.abc import Callable, Sequence

import chromium
import common
import numpy as np
import torch

# Columns and batch.
SHAPES = tuple(itertools.product((11, 784), (100, 1024)))


def pytorch(widths: list[int], batch: int, backend: str) -> float:
    device = "cuda" if backend == "gpu" and torch.cuda.is_available() else "cpu"
    layers: list[torch.nn.Module] = []
    for at, (inputs, outputs) in enumerate(itertools.pairwise(widths)):
        layers += [torch.nn.Linear(inputs, outputs), *([] if at in (3, 7) else [torch.nn.ReLU()])]
    network, rows = torch.nn.Sequential(*layers).to(device), torch.randn(batch, widths[0], device=device)
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    torch.set_flush_denormal(True)

    def run(steps: int) -> float:
        start = time.perf_counter()
        for _ in range(steps):
            optimiser.zero_grad()
            loss = (network(rows) - rows).square().mean()
            loss.backward()
            optimiser.step()
        loss.item()
        return (time.perf_counter() - start) / steps

    return min(run(40) for _ in range(3))


def ours(columns: int, batch: int, steps: int, fit: Callable[[str, dict[str, object]], float]) -> float:
    """Times an epoch of `steps` steps. A tenth of the rows, up to 2,000, are held out."""
    path = common.scratch("training.npy")
    np.save(path, common.generate(min(steps * batch * 10 // 9, steps * batch + 2000), columns).rows)
    settings = {"method": "autoencoder", "preset": "paper", "batch": batch}
    short, long = (fit(str(path), {**settings, "epochs": epochs}) for epochs in (1, 3))
    return (long - short) / (2 * steps)


def compare(
    backend: str,
    drive: chromium.Driver = chromium.drive,
    shapes: Sequence[tuple[int, int]] = SHAPES,
    epoch_rows: int = 60_000,
    hidden: Sequence[int] = (1024, 512, 256),
) -> None:
    def native(path: str, settings: dict[str, object]) -> float:
        options = [f"--{name}={value}" for name, value in {**settings, "layers": ",".join(map(str, hidden))}.items()]
        return common.lowland("fit", path, "-o", common.scratch("map.npy"), "--backend", backend, *options).seconds

    def in_browser(path: str, settings: dict[str, object]) -> float:
        return float(drive("map", backend, paths=[path], layers=hidden, **settings)["seconds"])

    print(f"Milliseconds a step, and in brackets seconds for an epoch of {epoch_rows} rows at that pace.\n")
    peer = "PyTorch" if backend == "cpu" or torch.cuda.is_available() else "PyTorch, on the CPU"
    common.print_header(["Columns", "Batch", "Lowland, native", peer, "Lowland, wasm", "jax-js", "TensorFlow.js"])
    for columns, batch in shapes:
        widths, steps = [columns, *hidden, 2, *reversed(hidden), columns], -(-epoch_rows // batch)
        seconds = [
            ours(columns, batch, steps if backend == "gpu" else steps // 2, native),
            pytorch(widths, batch, backend),
            ours(columns, batch, steps if backend == "gpu" else steps // 6, in_browser),
            *(drive(peer, backend, widths=widths, batch=batch)["seconds"] for peer in ("jax", "tensorflow")),
        ]
        common.print_row([columns, batch, *(f"{1000 * step:.2f} ({steps * step:.1f})" for step in seconds)])
    print()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", choices=["cpu", "gpu"], default="cpu")
    compare(parser.parse_args().backend)
