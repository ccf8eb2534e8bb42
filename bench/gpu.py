"""Every figure that needs a real GPU. With only a software adapter, just what a step asks of one is counted."""

import subprocess

import chromium
import common
import maps
import training


def whole_runs() -> None:
    (fitted, _, everything), layout = common.load("mnist").save(), common.scratch("map.npy")
    paper = ["fit", fitted, "-o", common.scratch("paper.npy"), "--preset", "paper", "--epochs", 12, "--method"]
    commands: dict[str, list[object]] = {
        "MNIST, default map": ["fit", everything, "-o", layout],
        "MNIST, exact scores of all rows": ["score", everything, layout],
        "1,000,000 × 40, default map": ["fit", common.load("1000000x40").save()[2], "-o", layout],
        "MNIST, the paper's autoencoder, 12 epochs": [*paper, "autoencoder"],
        "MNIST, the paper's DC-KMeans, 12 epochs": [*paper, "dc-kmeans"],
    }
    common.print_header(["Work", "Seconds"])
    for name, command in commands.items():
        common.print_row([name, f"{common.lowland(*command, '--backend', 'gpu').seconds:.1f}"])


if __name__ == "__main__":
    counting = ["cargo", "run", "--release", "--quiet", "--example", "traffic"]
    traffic = subprocess.run(counting, cwd=common.ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout
    print(traffic)
    if "in software" in traffic:
        print("There is no hardware GPU, so its speed is unmeasured.")
    else:
        whole_runs()
        # Given the chance, Chromium would fall back on a software GPU without a word.
        adapter = chromium.drive("map", "gpu", paths=[str(common.load("flow").save()[2])], onlyRead=True)["device"]
        if "in software" in adapter:
            raise SystemExit(f"Chromium has only the {adapter}. CHROMIUM can name another browser.")
        training.compare("gpu")
        maps.compare(["browser"], ["mnist", "mass"], "gpu", [])
