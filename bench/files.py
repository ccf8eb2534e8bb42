"""Reading and preparing each format, beside the usual reader.

The command line's time includes writing the matrix. The page prepares only the rows that a fit learns from.
"""

import gzip
from collections.abc import Callable
from functools import partial
from pathlib import Path

import anndata
import chromium
import common
import flowkit
import numpy as np
import pandas
import samples
import scipy.io


def with_flowkit(path: Path) -> None:
    sample = flowkit.Sample(str(path))
    sample.apply_compensation(sample.metadata["spillover"])
    sample.apply_transform(flowkit.transforms.LogicleTransform(262144, 0.5, 4.5, 0))


def main() -> None:
    common.print_header(["File", "MB", "Lowland, s", "Peak MB", "In the page, s", "Peer", "Peer, s"])
    cases: list[tuple[Path, str, Callable[[Path], object]]] = [
        *((samples.fcs(rows, 20), "FlowKit", with_flowkit) for rows in (20_000, 1_000_000)),
        *((samples.table(rows, 30, "csv"), "pandas", pandas.read_csv) for rows in (20_000, 630_000)),
        (samples.table(630_000, 30, "parquet"), "pandas", pandas.read_parquet),
        (samples.table(20_000, 30, "xlsx"), "pandas", pandas.read_excel),
        (samples.table(630_000, 30, "npy"), "NumPy", np.load),
        (common.DATA / "mnist/train-images-idx3-ubyte.gz", "gzip", lambda path: gzip.decompress(path.read_bytes())),
        (samples.matrix_market(5000, 25_000), "SciPy", scipy.io.mmread),
        (samples.counts(50_000, 25_000), "anndata, reading only", anndata.read_h5ad),
    ]
    for path, peer, read in cases:
        runs = [common.lowland("convert", path, "-o", common.scratch("matrix.npy")) for _ in range(2)]
        theirs = min(common.timed(partial(read, path))[0] for _ in range(2))
        best, size = min(runs, key=lambda run: run.seconds), path.stat().st_size / 1e6
        in_page = chromium.drive("map", "cpu", paths=list(map(str, samples.with_lists(path))), onlyRead=True)["reading"]
        ours = map(common.brief, (size, best.seconds, best.peak_megabytes, in_page))
        common.print_row([path.name, *ours, peer, common.brief(theirs)])


if __name__ == "__main__":
    main()
