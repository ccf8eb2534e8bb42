"""The quality of each method's maps, with default settings, on the three main data sets."""

import argparse

import common
import numpy as np
from sklearn.metrics import silhouette_score


def measure(data: common.DataSet, backend: str, *options: object) -> list[float]:
    fit, _, layout = common.fit_and_project(data, *options, backend=backend)
    scores, labelled = common.quality(data, layout), data.labels != "Unlabeled"
    silhouette = silhouette_score(layout[labelled], data.labels[labelled], sample_size=5000, random_state=0)
    return [scores["local"], scores["global"], scores["accuracy"], silhouette, fit.seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", default=common.METHODS)
    parser.add_argument("--sets", nargs="+", default=common.MAIN_SETS)
    parser.add_argument("--seeds", type=int, default=1, help="with several, the lowest and highest are shown")
    parser.add_argument("--backend", choices=["auto", "cpu", "gpu"], default="auto")
    arguments, options = parser.parse_known_args()
    common.print_header(["Data", "Method", "Local", "Global", "Accuracy", "Silhouette", "Seconds"])
    for data in map(common.load, arguments.sets):
        for method in arguments.methods:
            runs = [
                measure(data, arguments.backend, "--method", method, "--seed", seed, *options)
                for seed in range(arguments.seeds)
            ]
            cells = [
                " to ".join(dict.fromkeys(f"{end:.{digits}f}" for end in (min(values), max(values))))
                for values, digits in zip(np.transpose(runs), (4, 3, 4, 2, 1), strict=True)
            ]
            common.print_row([data.name, method, *cells])


if __name__ == "__main__":
    main()
