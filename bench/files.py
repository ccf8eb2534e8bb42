"""Reading and preparing each format, beside the usual reader. Lowland's time also includes writing the matrix."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import anndata
import common
import flowkit
import numpy as np
import pandas
import samples


def with_flowkit(path: Path) -> None:
    sample = flowkit.Sample(str(path))
    sample.apply_compensation(sample.metadata["spillover"])
    sample.apply_transform(flowkit.transforms.LogicleTransform(262144, 0.5, 4.5, 0))


def main() -> None:
    common.print_header(["File", "MB", "Lowland, s", "Peak MB", "Peer", "Peer, s"])
    cases: list[tuple[Path, str, Callable[[Path], object]]] = [
        *((samples.fcs(rows, 20), "FlowKit", with_flowkit) for rows in (20_000, 1_000_000)),
        *((samples.table(rows, 30, "csv"), "pandas", pandas.read_csv) for rows in (20_000, 630_000)),
        (samples.table(630_000, 30, "parquet"), "pandas", pandas.read_parquet),
        (samples.table(20_000, 30, "xlsx"), "pandas", pandas.read_excel),
        (samples.table(630_000, 30, "npy"), "NumPy", np.load),
        (samples.counts(50_000, 25_000), "anndata, reading only", anndata.read_h5ad),
    ]
    for path, peer, read in cases:
        runs = [common.lowland("convert", path, "-o", common.scratch("matrix.npy")) for _ in range(2)]
        theirs = min(common.timed(partial(read, path))[0] for _ in range(2))
        best, size = min(runs, key=lambda run: run.seconds), path.stat().st_size / 1e6
        common.print_row(
            [path.name, f"{size:.0f}", f"{best.seconds:.2f}", f"{best.peak_megabytes:.0f}", peer, f"{theirs:.2f}"]
        )


if __name__ == "__main__":
    main()
