"""How each command's time and memory grow from 100,000 to 1,000,000 events, and streaming ten million."""

import common
import samples


def main() -> None:
    model, layout, table = (common.scratch(name) for name in ("model", "map.npy", "map.csv"))
    files = [samples.fcs(rows, 40) for rows in (100_000, 1_000_000)]
    commands: dict[str, list[object]] = {
        "convert": ["convert", None, "-o", layout],
        "fit, PCA": ["fit", None, "-o", layout, "--method", "pca"],
        "fit, autoencoder": ["fit", None, "-o", layout, "--method", "autoencoder"],
        "fit, DC-KMeans": ["fit", None, "-o", layout, "--method", "dc-kmeans"],
        "fit, salient-SNE": ["fit", None, "-o", layout, "--method", "salient-sne"],
        "fit, t-SNE": ["fit", None, "-o", layout, "--method", "tsne"],
        "fit, UMAP": ["fit", None, "-o", layout, "--method", "umap"],
        "fit, neural-sne": ["fit", None, "-o", layout, "--model", model, "--find", "dbscan", "--keep-clusters"],
        "fit, neural-sne learning from all": ["fit", None, "-o", layout, "--fit-rows", 1_000_000],
        "project to CSV": ["project", model, None, "-o", table],
        "project to FCS": ["project", model, None, "-o", common.scratch("map.fcs")],
        "project to PNG": ["project", model, None, "-o", common.scratch("map.png")],
        "project with DBSCAN": ["project", model, None, "-o", layout, "--find", "dbscan"],
        "project with Leiden": ["project", model, None, "-o", layout, "--find", "leiden"],
    }
    common.print_header(["40 channels", "100,000: s", "MB", "1,000,000: s", "MB"])
    for name, command in commands.items():
        runs = [common.lowland(*(path if word is None else word for word in command)) for path in files]
        common.print_row(
            [name, *(cell for run in runs for cell in (f"{run.seconds:.2f}", f"{run.peak_megabytes:.0f}"))]
        )
    run = common.lowland("project", model, *(samples.fcs(1_000_000, 40, part) for part in range(10)), "-o", table)
    print(f"\nProjecting 10,000,000 events to CSV: {run.seconds:.1f} s and {run.peak_megabytes:.0f} MB.")


if __name__ == "__main__":
    main()
