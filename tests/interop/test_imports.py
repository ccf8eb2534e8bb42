import datetime
import json
import zipfile

import h5py
import numpy as np
import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

VALUES = np.arange(24).reshape(8, 3) ** 2 % 23
KINDS = ["é", "b"] * 4


def assert_read(lowland, line, labels):
    lowland(f"convert {line} --raw -o out.npy")
    assert np.array_equal(np.load("out.npy"), VALUES)
    assert json.loads(lowland(f"inspect {line} --json"))["labels"] == labels


@pytest.mark.parametrize("dtype", ["<f2", ">f4", "<f8", ">i2", "u1", "<i8"])
@pytest.mark.parametrize("order", "CF")
def test_npy(lowland, dtype, order):
    np.save("a.npy", VALUES.astype(dtype, order=order))
    assert_read(lowland, "a.npy", [])


def test_npz(lowland):
    np.savez_compressed("a.npz", x=VALUES, other=np.zeros((2, 2)), kind=KINDS, y=np.arange(8) % 2, seed=3)
    assert_read(lowland, "a.npz", ["kind", "y"])


@pytest.mark.parametrize("compression", ["none", "snappy", "gzip", "lz4", "zstd"])
@pytest.mark.parametrize("pages", ["1.0", "2.0"])
def test_parquet(lowland, compression, pages):
    columns = {
        name: VALUES[:, at].astype(dtype) for at, (name, dtype) in enumerate({"a": "f4", "b": "i8", "c": "u1"}.items())
    }
    table = pyarrow.table({**columns, "kind": KINDS, "day": [datetime.date(2020, 1, 1)] * 8})
    pyarrow.parquet.write_table(table, "a.parquet", compression=compression, row_group_size=3, data_page_version=pages)
    assert_read(lowland, "a.parquet", ["kind"])


def test_a_workbook_with_notes_a_title_and_dates(lowland):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for row in (["Study 7"], [], ["a", "b", "c", "kind", "day"]):
        sheet.append(row)
    for row, kind in zip(VALUES.tolist(), KINDS, strict=True):
        sheet.append([*row, kind, datetime.date(2020, 1, 1)])
    book.save("a.xlsx")
    assert_read(lowland, "a.xlsx", ["kind", "day"])


def test_a_damaged_sheet_is_named_unless_another_is_asked_for(lowland):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("Second")):
        for row in [["a", "b", "c"], *VALUES.tolist()]:
            sheet.append(row)
    book.save("whole.xlsx")
    with zipfile.ZipFile("whole.xlsx") as whole, zipfile.ZipFile("a.xlsx", "w") as damaged:
        for name in whole.namelist():
            damaged.writestr(name, whole.read(name)[: -300 if name.endswith("sheet2.xml") else None])
    with pytest.raises(AssertionError, match='its sheet "Second" cannot be read'):
        lowland("inspect a.xlsx")
    assert_read(lowland, "a.xlsx --layer Sheet", [])


def test_h5ad_layers_and_embeddings(lowland):
    with h5py.File("a.h5ad", "w") as file:
        file["X"], file["obsm/X_pca"], file["layers/counts"] = np.zeros((8, 3)), VALUES, VALUES
        for frame, size in (("obs", 8), ("var", 3)):
            file[f"{frame}/name"] = [f"{frame}{at}" for at in range(size)]
            file[frame].attrs["_index"] = "name"
        file["obs/kind/codes"], file["obs/kind/categories"] = np.arange(8, dtype="i1") % 2, KINDS[:2]
    for layer in ("X_pca", "counts"):
        assert_read(lowland, f"a.h5ad --layer {layer}", ["kind"])
