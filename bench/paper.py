"""Reproduces the two papers: Dedeken's maps, measures and times, and Dyer and Jagadeesh's map and saliency grid."""

import argparse
import json

import common
import numpy as np
from matplotlib import pyplot

METHODS = ("umap", "autoencoder", "dc-kmeans")
# The paper gives no N. Its values fit one of this size.
SCORED_ROWS = 1000


def comparison(options: list[str]) -> None:
    figure, axes = pyplot.subplots(3, 3, figsize=(12, 12), layout="tight")
    common.print_header(["Data", "Method", *common.scorer().MEASURES, "Seconds"])
    for data, row in zip(map(common.load, common.MAIN_SETS), axes, strict=True):
        for method, axis in zip(METHODS, row, strict=True):
            own = [] if method == "umap" else options
            fit, _, layout = common.fit_and_project(data, "--method", method, "--preset", "paper", *own)
            scores = common.scorer().coranking(data.rows, layout, sample=SCORED_ROWS)
            measures = (f"{scores[key]:.2f}" for key in common.scorer().MEASURES)
            common.print_row([data.name, method, *measures, f"{fit.seconds:.0f}"])
            axis.scatter(*layout.T, c=np.unique(data.labels, return_inverse=True)[1], s=1, lw=0, cmap="tab10")
            axis.set(title=f"{data.name}, {method}", xticks=[], yticks=[])
    figure.savefig(common.scratch("figure-2.png"))


def poster() -> None:
    data, model = common.load("mnist"), common.scratch("model")
    options = ["--method", "salient-sne", "--preset", "paper", "-o", common.scratch("poster-map.png")]
    layout = common.fit_and_project(data, *options)[2]
    print(f"\nsalient-SNE on MNIST: held-out accuracy {common.quality(data, layout)['accuracy']:.3f}.")
    rows, labels, _ = common.DataSet("digits", data.rows[:3500], data.labels[:3500]).save()
    figure, axes = pyplot.subplots(10, 10, figsize=(12, 12), layout="tight")
    for (start, end), axis in np.ndenumerate(axes):
        axis.set(xticks=[], yticks=[], title=end if start == 0 else "", ylabel=start if end == 0 else "")
        if start != end:
            found = common.lowland("explain", model, rows, "--labels", labels, "--from", start, "--to", end, "--json")
            image = np.reshape(json.loads(found.output)["saliency"], (28, 28))
            axis.imshow(image, cmap="RdBu_r", vmin=-abs(image).max(), vmax=abs(image).max())
    figure.savefig(common.scratch("poster-saliency.png"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other options, such as --epochs, go to the autoencoders."
    )
    comparison(parser.parse_known_args()[1])
    poster()
    print("The figures are in target/bench/.")
