"""Every figure that needs a real GPU, natively and with the wasm build on Dawn. It runs from the GPU kit.

On a software adapter it counts what a step asks of a GPU, and rehearses the rest on a few rows.
"""

import json
import os
import subprocess
from functools import partial
from typing import Any

import browser_maps
import common
import training

# Dawn refuses Mesa's software GPU, but takes the one in Debian's Chromium.
SWIFTSHADER = "/usr/lib/chromium/vk_swiftshader_icd.json"


def on_dawn(task: str, backend: str, **details: object) -> Any:
    """As `chromium.drive`."""
    request = json.dumps({"task": task, "backend": backend, "scratch": str(common.scratch("dawn")), **details})
    subprocess.run(["node", "dawn/dawn.js", request], cwd=common.ROOT, check=True)
    return json.loads(common.scratch("dawn.json").read_text())


def whole_runs(wide: str, long: str, epochs: int, *shortened: object) -> None:
    (fitted, _, everything), layout = common.load(wide).save(), common.scratch("map.npy")
    paper = ["fit", fitted, "-o", common.scratch("paper.npy"), "--preset", "paper", "--epochs", epochs, "--method"]
    commands: list[tuple[str, str, list[object]]] = [
        (wide, "Default map", ["fit", everything, "-o", layout, *shortened]),
        (wide, "Exact scores of all rows", ["score", everything, layout]),
        (long, "Default map", ["fit", common.load(long).save()[2], "-o", layout, *shortened]),
        (wide, f"The paper's autoencoder, {epochs} epochs", [*paper, "autoencoder"]),
        (wide, f"The paper's DC-KMeans, {epochs} epochs", [*paper, "dc-kmeans"]),
    ]
    common.print_header(["Data", "Natively", "Seconds"])
    for data, work, command in commands:
        common.print_row([data, work, f"{common.lowland(*command, '--backend', 'gpu').seconds:.1f}"])
    print()


if __name__ == "__main__":
    traffic = subprocess.run(["traffic"], stdout=subprocess.PIPE, text=True, check=True).stdout
    print(traffic, flush=True)
    if "in software" in traffic:
        os.environ.setdefault("VK_ADD_DRIVER_FILES", SWIFTSHADER)
        print("There is no hardware GPU, so its speed is unmeasured. What follows is a rehearsal.\n")
        whole_runs("100x8", "200x8", 2, "--epochs", 2)
        training.compare("gpu", on_dawn, [(11, 16)], epoch_rows=160, hidden=(32, 16, 8))
        browser_maps.compare(["200x8"], "gpu", partial(on_dawn, epochs=2))
    else:
        whole_runs("mnist", "1000000x40", 12)
        adapter = on_dawn("map", "gpu", onlyRead=True)["device"]
        if "in software" in adapter or not adapter.startswith("GPU"):
            raise SystemExit("Dawn found no hardware GPU, so the wasm build is unmeasured.")
        training.compare("gpu", on_dawn)
        browser_maps.compare(["mnist", "mass"], "gpu", on_dawn)
