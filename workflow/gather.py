"""Joins the files' tables of counts under one header."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with open(snakemake.output[0], "wb") as joined:
    for number, path in enumerate(snakemake.input):
        header, rows = Path(path).read_bytes().split(b"\n", 1)
        joined.write(rows if number else header + b"\n" + rows)
