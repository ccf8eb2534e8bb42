"""Lowland's files against the programs that its users read and write them with."""

import subprocess
from pathlib import Path

import flowio
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = ROOT / "target" / "debug" / "lowland"


@pytest.fixture
def lowland(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line):
        done = subprocess.run([PROGRAM, *line.split()], capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def cells(rows, columns, seed=0):
    random = np.random.default_rng(seed)
    centres = np.random.default_rng(0).choice([0, 3000], (3, columns))
    return (centres[np.arange(rows) % 3] + 100 * random.standard_normal((rows, columns))).astype("f4")


def write_fcs(path, events, **keywords):
    names = [f"FL{number}" for number in range(events.shape[1])]
    with open(path, "wb") as file:
        flowio.create_fcs(file, events.ravel(), names, metadata_dict=keywords)
