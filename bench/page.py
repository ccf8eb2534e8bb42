"""Each feature through the page, from a small file to ten million events."""

import gzip
import sys

import chromium
import common
import samples

COLUMNS = {
    "reading": "Read, s",
    "fitting": "Map, s",
    "score": "Score 5,000, s",
    "dbscan": "DBSCAN, s",
    "leiden": "Leiden, s",
    "explain": "Saliency, s",
    "csv": "CSV, s",
    "frames": "Frames a second",
    "stop": "Stop, s",
    "longestTask": "Longest task over 50 ms",
}


def main(backend: str = "cpu") -> None:
    first = [path for path in (common.ROOT / "dist").glob("*.*") if not path.name.startswith(("full", "licences"))]
    print(f"First load: {sum(len(gzip.compress(path.read_bytes())) for path in first) / 1e6:.2f} MB with gzip.\n")
    cases = {
        "5,000 × 20, FCS": [samples.fcs(5000, 20)],
        "630,000 × 30, CSV": [samples.table(630_000, 30, "csv")],
        "50,000 × 25,000, h5ad": [samples.counts(50_000, 25_000)],
        "10,000,000 × 40, ten FCS files": [samples.fcs(1_000_000, 40, part) for part in range(10)],
    }
    common.print_header(["Input", *COLUMNS.values()])
    for name, paths in cases.items():
        found = chromium.drive("map", backend, paths=list(map(str, paths)), features=True)
        common.print_row([name, *(f"{found[key]:.{0 if found[key] >= 10 else 1}f}" for key in COLUMNS)])


if __name__ == "__main__":
    main(*sys.argv[1:])
