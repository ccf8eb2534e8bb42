"""Whole maps in a browser beside embedding-atlas, which cannot place new rows. So every program fits them all."""

import chromium
import common
import numpy as np


def compare(sets: list[str], backend: str, drive: chromium.Driver = chromium.drive) -> None:
    common.print_header(["Data", "In a browser", "Seconds", "Peak MB", "Local", "Global", "Accuracy"])
    for data in map(common.load, sets):
        path, (rows, columns) = str(data.save()[2]), data.rows.shape
        runs = {"embedding-atlas": drive("atlas", backend, path=path, rows=rows, columns=columns)}
        for method in ("neural-sne", "umap"):
            runs[f"Lowland {method}"] = drive("map", backend, paths=[path], method=method)
        for program, run in runs.items():
            quality = (f"{score:.3f}" for score in common.quality(data, np.reshape(run["map"], (-1, 2))).values())
            common.print_row(
                [data.name, program, f"{run['seconds']:.1f}", common.brief(run.get("megabytes")), *quality]
            )
    print()
