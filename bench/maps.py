"""Whole maps beside umap-learn, openTSNE and embedding-atlas, with the quality that each reaches."""

import argparse
import warnings
from collections.abc import Iterator
from functools import cache, partial

import chromium
import common
import numpy as np
import openTSNE
import umap
from sklearn.decomposition import PCA

# A program, its seconds to fit, its seconds to place the held-out rows, and its map of all rows.
Entry = tuple[str, float, float | None, np.ndarray]


def ours(data: common.DataSet, method: str, backend: str) -> Entry:
    fit, place, layout = common.fit_and_project(data, "--method", method, backend=backend)
    return f"Lowland {method}, {fit.peak_megabytes:.0f} MB", fit.seconds, place.seconds, layout


@cache
def warm_up() -> None:
    """umap-learn compiles itself at first use. With fewer rows it would take another path."""
    rows = common.generate(4600, 10).rows
    umap.UMAP(30, n_epochs=11).fit(rows[:4500]).transform(rows[4500:])


def native(data: common.DataSet, backend: str, with_tsne: bool) -> Iterator[Entry]:
    new = data.rows[len(data.training) :]
    warm_up()
    # Without a seed it may use every core. Its first placing also builds an index, so the best of two counts.
    seconds, model = common.timed(partial(umap.UMAP(30).fit, data.training))
    placing, placed = min((common.timed(partial(model.transform, new)) for _ in range(2)), key=lambda run: run[0])
    yield "umap-learn", seconds, placing, np.concatenate([model.embedding_, placed])
    yield ours(data, "neural-sne", backend)
    yield ours(data, "umap", backend)
    if with_tsne:
        reducing, rows = common.timed(
            lambda: PCA(50).fit_transform(data.rows) if data.rows.shape[1] > 50 else data.rows
        )
        seconds, layout = common.timed(partial(openTSNE.TSNE(n_jobs=-1).fit, rows[: len(data.training)]))
        placing, placed = common.timed(partial(layout.transform, rows[len(data.training) :]))
        yield "openTSNE", reducing + seconds, placing, np.concatenate([layout, placed])
        yield ours(data, "tsne", backend)


def in_browser(data: common.DataSet, backend: str) -> Iterator[Entry]:
    """embedding-atlas cannot place new rows, so every program fits them all."""
    path, (rows, columns) = data.save()[2], data.rows.shape
    found = chromium.drive("atlas", backend, path=str(path), rows=rows, columns=columns)
    yield "embedding-atlas", found["seconds"], None, np.reshape(found["map"], (-1, 2))
    for method in ("neural-sne", "umap"):
        found = chromium.drive("map", backend, paths=[str(path)], method=method)
        yield f"Lowland {method}, {common.brief(found['megabytes'])} MB", found["seconds"], None, np.load(found["map"])


def compare(places: list[str], sets: list[str], backend: str, tsne_on: list[str]) -> None:
    warnings.simplefilter("ignore")
    common.print_header(["Data", "Where", "Program", "Fit, s", "Place, s", "Local", "Global", "Accuracy"])
    for data in map(common.load, sets):
        for place in places:
            entries = native(data, backend, data.name in tsne_on) if place == "native" else in_browser(data, backend)
            for program, fit, placing, layout in entries:
                scores = common.quality(data, layout)
                quality = [f"{scores[key]:.3f}" for key in ("local", "global", "accuracy")]
                common.print_row([data.name, place, program, f"{fit:.1f}", common.brief(placing), *quality])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--where", nargs="+", choices=["native", "browser"], default=["native", "browser"])
    parser.add_argument("--sets", nargs="+", default=common.MAIN_SETS, help="also generated ones, such as 500000x30")
    parser.add_argument("--tsne-on", nargs="*", default=["mnist"])
    parser.add_argument("--backend", choices=["cpu", "gpu"], default="cpu")
    given = parser.parse_args()
    compare(given.where, given.sets, given.backend, given.tsne_on)
