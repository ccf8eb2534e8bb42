"""Scoring beside scikit-learn and the reference script, the neighbours' recall, and DC-KMeans's cost."""

import json
import subprocess
from functools import partial

import common
import numpy as np
from sklearn.manifold import trustworthiness


def scoring() -> None:
    rows, (data, layout) = common.load("mass").rows[:10_000], (common.scratch(f"{name}.npy") for name in "ab")
    np.save(data, rows)
    common.lowland("fit", data, "-o", layout, "--preset", "quick")
    theirs, _ = common.timed(partial(trustworthiness, rows, np.load(layout), n_neighbors=30))
    ours = common.lowland("score", data, layout, "--backend", "cpu").seconds
    print(f"10,000 x 25: all eight measures in {ours:.2f} s; scikit-learn's trustworthiness in {theirs:.2f} s.\n")
    common.print_header(["3,000 rows", "Largest difference from score.py: CPU", "GPU"])
    points = np.load(layout)[:3000]
    cases = {
        "as they are": (rows[:3000], points),
        "duplicated": (np.tile(rows[:1000].round(), (3, 1)), np.tile(points[:1000], (3, 1))),
        "rounded, so tied": (rows[:3000].round(), points.round()),
        "a million from the origin": (rows[:3000].astype("f8") + 1e6, points),
    }
    for name, (values, places) in cases.items():
        np.save(data, values)
        np.save(layout, places)
        expected = common.scorer().coranking(values, places)
        found = [
            json.loads(common.lowland("score", data, layout, "--json", "--backend", on).output) for on in ("cpu", "gpu")
        ]
        common.print_row([name, *(f"{max(abs(own[key] - expected[key]) for key in expected):.1e}" for own in found)])


def neighbours() -> None:
    subprocess.run(["cargo", "build", "--release", "--quiet", "--example", "neighbours"], cwd=common.ROOT, check=True)
    common.print_header(["Neighbours of", "Seconds", "Recall of 15"])
    for data in map(common.load, ["mnist", "mass", "100000x40", "1000000x40"]):
        run = common.run(common.ROOT / "target/release/examples/neighbours", data.save()[2], common.SCRATCH)
        rows = np.fromfile(common.scratch("rows.f32"), "f4").reshape(len(data.rows), -1)
        found = np.fromfile(common.scratch("neighbours.u32"), "u4").reshape(-1, 15)
        lengths, asked = (rows * rows).sum(1), range(0, len(rows), len(rows) // 300)
        hits = [np.isin(found[row], np.argpartition(lengths - 2 * (rows @ rows[row]), 16)[:16]).mean() for row in asked]
        common.print_row([data.name, f"{run.seconds:.1f}", f"{np.mean(hits):.3f}"])


def clustering_cost() -> None:
    common.print_header(["Seconds an epoch", "Autoencoder", "DC-KMeans"])
    for data in map(common.load, ["flow", "mnist"]):
        fit = partial(common.lowland, "fit", data.save()[0], "-o", common.scratch("map.npy"), "--method")
        times = [
            [min(fit(method, "--epochs", epochs).seconds for _ in range(2)) for epochs in (4, 24)]
            for method in ("autoencoder", "dc-kmeans")
        ]
        common.print_row([data.name, *(f"{(long - short) / 20:.3f}" for short, long in times)])


if __name__ == "__main__":
    for part in (scoring, neighbours, clustering_cost):
        part()
        print()
