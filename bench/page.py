"""Each feature and each method through the page, from a small file to ten million events."""

import argparse
import gzip
from collections.abc import Callable
from pathlib import Path

import chromium
import common
import samples

INPUTS: dict[str, Callable[[], list[Path]]] = {
    "fcs": lambda: [samples.fcs(5000, 20)],
    "csv": lambda: [samples.table(630_000, 30, "csv")],
    "h5ad": lambda: [samples.counts(50_000, 25_000)],
    "cohort": lambda: [samples.fcs(1_000_000, 40, part) for part in range(10)],
}
# A key of what the page reports, or a status that it showed.
FEATURES = {
    "reading": "Read and prepare, s",
    "Finding neighbours": "Find neighbours, s",
    "Training": "Train, s",
    "Placing the rows": "Place all rows, s",
    "seconds": "From file to map, s",
    "megabytes": "Peak memory by then, MB",
    "longestTask": "Longest task over 50 ms, s",
    "stop": "Stop during training, s",
    "longestDelay": "Longest wait of a Stop at any moment, s",
    "frames": "Frames a second",
    "colouring": "Colour by a column, s",
    "score": "Score 5,000 rows, s",
    "dbscan": "DBSCAN, s",
    "leiden": "Leiden, s",
    "saliency": "Saliency, s",
    "csv": "Export CSV, s",
    "png": "Export PNG, s",
}


def first_load() -> None:
    site = [path for path in (common.ROOT / "dist").glob("*.*") if not path.name.startswith(("full", "licences"))]
    size = sum(len(gzip.compress(path.read_bytes())) for path in site if "plain" not in path.name)
    print(f"First load: {size / 1e6:.2f} MB with gzip.\n")


def features(inputs: list[str], backend: str) -> None:
    files = [INPUTS[name]() for name in inputs]
    runs = [chromium.drive("map", backend, paths=list(map(str, paths)), features=True, delays=True) for paths in files]
    common.print_header(["", *(f"{len(paths)} × {paths[0].name}".removeprefix("1 × ") for paths in files)])
    for key, title in FEATURES.items():
        common.print_row([title, *(common.brief({**run["phases"], **run}.get(key)) for run in runs)])


def methods(sets: list[str], backend: str) -> None:
    common.print_header(["Data", "Method", "Seconds", "Peak MB", "Longest wait of a Stop, s", "Local", "Global"])
    for data in map(common.load, sets):
        for method in common.METHODS:
            run = chromium.drive("map", backend, paths=[str(data.save()[2])], method=method, delays=True)
            scores = common.quality(data, run["map"])
            cost = map(common.brief, (run["seconds"], run["megabytes"], run["longestDelay"]))
            common.print_row([data.name, method, *cost, f"{scores['local']:.3f}", f"{scores['global']:.3f}"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", nargs="*", choices=INPUTS, default=list(INPUTS), help="for the features")
    parser.add_argument("--sets", nargs="*", default=["samusik", "100000x40"], help="for the methods")
    parser.add_argument("--backend", choices=["cpu", "gpu"], default="cpu")
    given = parser.parse_args()
    first_load()
    features(given.inputs, given.backend)
    print()
    methods(given.sets, given.backend)
