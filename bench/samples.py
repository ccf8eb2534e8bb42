"""Generated files in each format."""

from pathlib import Path

import anndata
import common
import flowio
import numpy as np
import pandas
import scipy.io
import scipy.sparse


def fcs(rows: int, columns: int, part: int = 0) -> Path:
    """Fluorescence with spillover. Parts have the same populations, but other events."""
    path = common.scratch(f"{rows}x{columns}-{part}.fcs")
    if not path.exists():
        names, spillover = [f"FL{at}-A" for at in range(columns)], np.eye(columns) + 0.08 * np.eye(columns, k=1)
        events = (150 * np.sinh(1.3 * common.generate(rows, columns, part).rows) @ spillover).astype("f4")
        keywords = {"spillover": ",".join(map(str, [columns, *names, *spillover.ravel()]))}
        with path.open("wb") as file:
            flowio.create_fcs(file, events.ravel(), names, metadata_dict=keywords)
    return path


def table(rows: int, columns: int, extension: str) -> Path:
    path = common.scratch(f"{rows}x{columns}.{extension}")
    if not path.exists():
        frame = pandas.DataFrame(common.generate(rows, columns).rows).add_prefix("CD")
        if extension == "npy":
            np.save(path, np.ascontiguousarray(frame))
        else:
            getattr(frame, f"to_{extension.replace('xlsx', 'excel')}")(path, index=False)
    return path


def counts(cells: int, genes: int) -> Path:
    """About 1,800 genes in each cell, from ten types of cell."""
    path = common.scratch(f"{cells}x{genes}.h5ad")
    if not path.exists():
        random = np.random.default_rng(0)
        rates = random.lognormal(-3.6, 1.6, genes) * np.where(random.random((10, genes)) < 0.02, 8, 1)
        parts = [
            scipy.sparse.csr_matrix(random.poisson(rates[np.arange(500) % 10]).astype("f4"))
            for _ in range(cells // 500)
        ]
        anndata.AnnData(scipy.sparse.vstack(parts)).write_h5ad(path)
    return path


def matrix_market(cells: int, genes: int) -> Path:
    """The same counts as Cell Ranger leaves them."""
    path = common.scratch(f"{cells}x{genes}-matrix.mtx")
    if not path.exists():
        scipy.io.mmwrite(path, anndata.read_h5ad(counts(cells, genes)).X.T.astype("i4"))
        for names, count in zip(with_lists(path)[1:], (cells, genes), strict=True):
            names.write_text("".join(f"n{at}\n" for at in range(count)))
    return path


def with_lists(path: Path) -> list[Path]:
    """A file, and the barcodes and genes that go with it if it is a 10x matrix."""
    lists = ("barcodes.tsv", "genes.tsv") if path.suffix == ".mtx" else ()
    return [path, *(path.with_name(path.name.replace("matrix.mtx", name)) for name in lists)]
