"""What the benchmarks share: the data sets, the command line, scoring, timing and tables."""

import gzip
import importlib.util
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from types import ModuleType
from typing import TypeVar

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("LOWLAND_DATA", ROOT.parent / "shared" / "data"))
SCRATCH = ROOT / "target" / "bench"
LABELLED = {
    "flow": "flow/flowsom_68983",
    "mass": "mass/pbmc_mem",
    "samusik": "mass/samusik01_2k",
    "retina": "scrna/retina_amacrine",
    "pbmc": "scrna/pbmc68k_pca50",
}
METHODS = ("neural-sne", "autoencoder", "dc-kmeans", "salient-sne", "umap", "tsne", "pca")
MAIN_SETS = ("mnist", "flow", "mass")

Result = TypeVar("Result")


@dataclass(frozen=True)
class DataSet:
    name: str
    rows: np.ndarray
    labels: np.ndarray

    @property
    def training(self) -> np.ndarray:
        """The first six sevenths. The rest is held out."""
        return self.rows[: len(self.rows) * 6 // 7]

    @cached_property
    def ranks(self) -> np.ndarray:
        return np.asarray(scorer().ranks(self.rows[scored_rows(len(self.rows))]))

    def save(self) -> tuple[Path, Path, Path]:
        """Files for the command line: the training rows, their labels, and all rows."""
        paths = [scratch(f"{self.name}.{part}") for part in ("training.npy", "labels.csv", "all.npy")]
        np.save(paths[0], self.training)
        paths[1].write_text(
            "\n".join(["label", *self.labels[: len(self.training)]]) + "\n",
            encoding="utf-8",
        )
        np.save(paths[2], self.rows)
        return paths[0], paths[1], paths[2]


def scratch(name: str) -> Path:
    SCRATCH.mkdir(parents=True, exist_ok=True)
    return SCRATCH / name


def load(name: str) -> DataSet:
    """`mnist`, a key of LABELLED, or generated data of a shape such as `500000x30`."""
    if name in LABELLED:
        stem = DATA / LABELLED[name]
        return DataSet(name, np.load(f"{stem}.npy"), scorer().read_labels(f"{stem}.labels.csv"))
    if name != "mnist":
        rows, columns = map(int, name.split("x"))
        return generate(rows, columns)

    def idx(kind: str, header: int) -> np.ndarray:
        files = [DATA / "mnist" / f"{part}-{kind}-ubyte.gz" for part in ("train", "t10k")]
        return np.concatenate([np.frombuffer(gzip.decompress(f.read_bytes()), "u1", offset=header) for f in files])

    images = idx("images-idx3", 16).reshape(-1, 784).astype("f4") / 255
    return DataSet(name, images, idx("labels-idx1", 8).astype(str))


def generate(rows: int, columns: int, seed: int = 0) -> DataSet:
    """Twenty stretched populations, from about 28% of the rows down to 0.05%. Only the rows depend on the seed."""
    random, shapes = np.random.default_rng(seed + 1), np.random.default_rng(0)
    shares = np.geomspace(1, 0.0018, 20)
    labels = random.choice(len(shares), rows, p=shares / shares.sum())
    values = random.standard_normal((rows, columns), dtype="f4") * np.float32(0.35)
    for population in range(len(shares)):
        members = np.flatnonzero(labels == population)
        centre = 3 * (shapes.random(columns) < 0.35) * shapes.uniform(0.5, 1.5, columns)
        axes = shapes.standard_normal((4, columns)) * 1.2 / np.sqrt(columns)
        values[members] += centre + random.standard_normal((len(members), 4)) @ axes
    return DataSet(f"{rows}x{columns}", values, labels.astype(str))


@cache
def scorer() -> ModuleType:
    """`tools/score.py` beside the data: the definition of the scores, independent of Lowland."""
    spec = importlib.util.spec_from_file_location("score", DATA.parent / "tools" / "score.py")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@cache
def scored_rows(count: int) -> np.ndarray:
    """The sample that `score.py` takes."""
    return np.sort(np.random.RandomState(0).permutation(count)[:5000])


def quality(data: DataSet, layout: np.ndarray) -> dict[str, float]:
    """The local and global scores and the held-out accuracy of a map of all rows."""
    in_data, in_map = data.ranks, scorer().ranks(layout[scored_rows(len(layout))])
    local, mirrored = scorer().four_measures(in_data, in_map, 30), (len(in_map) - in_map, len(in_map) - in_data)
    labelled, held_out = (
        data.labels != "Unlabeled",
        np.arange(len(layout)) >= len(data.training),
    )
    known, new = labelled & ~held_out, labelled & held_out
    # As `score.py` votes, but without its search through all pairs.
    accuracy = KNeighborsClassifier(10).fit(layout[known], data.labels[known]).score(layout[new], data.labels[new])
    return {"local": np.mean(local), "global": np.mean(scorer().four_measures(*mirrored, 30)), "accuracy": accuracy}


@cache
def binary() -> Path:
    """The command line: the one that `LOWLAND_PROGRAM` names, or else a fresh build."""
    if program := os.environ.get("LOWLAND_PROGRAM"):
        return Path(program)
    subprocess.run(
        ["cargo", "build", "--release", "--quiet", "--bin", "lowland"],
        cwd=ROOT,
        check=True,
    )
    return ROOT / "target" / "release" / "lowland"


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_megabytes: float
    output: str


def run(*command: object) -> Run:
    """Times a process. Its peak memory is its own: a small Python starts it, since a child inherits the peak."""
    launcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "code = subprocess.call(sys.argv[1:]);"
        "print('\\n', time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss);"
        "sys.exit(code)"
    )
    done = subprocess.run(
        [sys.executable, "-S", "-c", launcher, *map(str, command)],
        capture_output=True,
        check=False,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed: {done.stderr}")
    output, seconds, peak = done.stdout.rsplit(" ", 2)
    return Run(float(seconds), int(peak) / (1e6 if sys.platform == "darwin" else 1e3), output)


def lowland(*arguments: object) -> Run:
    return run(binary(), *arguments)


def fit_and_project(data: DataSet, *options: object, backend: str = "auto") -> tuple[Run, Run, np.ndarray]:
    """Fits the training rows and places the rest. Returns both runs, and the map of all rows."""
    training, labels, _ = data.save()
    model, new, known_map, new_map = map(scratch, ("model", "new.npy", "known-map.npy", "new-map.npy"))
    np.save(new, data.rows[len(data.training) :])
    fit = lowland(
        "fit", training, "--labels", labels, "-o", known_map, "--model", model, "--backend", backend, *options
    )
    placings = [lowland("project", model, new, "-o", new_map, "--backend", backend) for _ in range(3)]
    return fit, min(placings, key=lambda run: run.seconds), np.concatenate([np.load(known_map), np.load(new_map)])


def timed(work: Callable[[], Result]) -> tuple[float, Result]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def brief(value: float | None) -> str:
    """Two significant digits, or all before the point."""
    return "" if value is None else f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def print_row(cells: Sequence[object]) -> None:
    """One line of a Markdown table, printed as soon as it is known."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(names: Sequence[str]) -> None:
    print_row(names)
    print_row(["---"] * len(names))
