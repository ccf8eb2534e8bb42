"""Runs a task of browser/drive.js in Chromium."""

import json
import subprocess
from collections.abc import Callable
from typing import Any

import common
import numpy as np

Driver = Callable[..., Any]


def drive(task: str, backend: str, **details: object) -> Any:
    """What the task reports. A map comes as its coordinates."""
    request = json.dumps({"task": task, "backend": backend, "scratch": str(common.scratch("page")), **details})
    command = ["node", "bench/browser/drive.js", request]
    found = json.loads(subprocess.run(command, cwd=common.ROOT, stdout=subprocess.PIPE, check=True).stdout)
    return {**found, "map": np.load(found["mapFile"])} if "mapFile" in found else found
