"""Whole maps beside umap-learn, openTSNE and embedding-atlas, with the quality that each reaches."""

import argparse
import warnings
from collections.abc import Iterator
from functools import cache, partial

import browser_maps
import common
import numpy as np
import openTSNE
import umap
from sklearn.decomposition import PCA

# A program, its seconds to fit, its seconds to place the held-out rows, and its map of all rows.
Entry = tuple[str, float, float, np.ndarray]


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


def compare(sets: list[str], backend: str, tsne_on: list[str]) -> None:
    warnings.simplefilter("ignore")
    common.print_header(["Data", "Natively", "Fit, s", "Place, s", "Local", "Global", "Accuracy"])
    for data in map(common.load, sets):
        for program, fit, placing, layout in native(data, backend, data.name in tsne_on):
            quality = (f"{score:.3f}" for score in common.quality(data, layout).values())
            common.print_row([data.name, program, f"{fit:.1f}", common.brief(placing), *quality])
    print()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--where", nargs="+", choices=["native", "browser"], default=["native", "browser"])
    parser.add_argument("--sets", nargs="+", default=common.MAIN_SETS, help="also generated ones, such as 500000x30")
    parser.add_argument("--tsne-on", nargs="*", default=["mnist"])
    parser.add_argument("--backend", choices=["cpu", "gpu"], default="cpu")
    given = parser.parse_args()
    if "native" in given.where:
        compare(given.sets, given.backend, given.tsne_on)
    if "browser" in given.where:
        browser_maps.compare(given.sets, given.backend)
