"""Runs a task of browser/drive.js in Chromium."""

import json
import subprocess
from typing import Any

import common


def drive(task: str, backend: str, **details: object) -> Any:
    request = json.dumps({"task": task, "backend": backend, "scratch": str(common.scratch("page")), **details})
    command = ["node", "bench/browser/drive.js", request]
    return json.loads(subprocess.run(command, cwd=common.ROOT, stdout=subprocess.PIPE, check=True).stdout)
