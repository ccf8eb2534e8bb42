import os
import subprocess

import flowio
import numpy as np
import onnxruntime
import pytest
from conftest import PROGRAM, ROOT, cells, write_fcs

DATA = os.environ.get("LOWLAND_DATA")


@pytest.mark.parametrize("rows", [300, 640_000])
def test_flowio_reads_an_export_back_also_past_100_mb(lowland, rows):
    events = cells(rows, 40)
    write_fcs("a.fcs", events, cyt="Maker/Model")
    lowland("fit a.fcs -o out.fcs -o map.npy --method pca --fit-rows 2000")
    copy = flowio.FlowData("out.fcs")
    values = copy.as_array(preprocess=False)
    assert (copy.version, copy.text["cyt"], copy.pnn_labels[40:42]) == ("3.1", "Maker/Model", ["map_x", "map_y"])
    assert np.array_equal(values[:, :40], events)
    left, bottom, scale = map(float, copy.text["lowland_map"].split(","))
    assert np.allclose(values[:, 40:42] / scale + [left, bottom], np.load("map.npy"), atol=1e-4)


@pytest.mark.skipif(not DATA, reason="LOWLAND_DATA is not set")
@pytest.mark.parametrize("name", ["bd_facscalibur_gain.fcs", "beckman_moflo_xdp.fcs", "bd_fortessa.fcs"])
def test_flowio_scales_an_export_as_it_scales_the_original(lowland, name):
    lowland(f"fit {DATA}/fcs/{name} -o out.fcs --method pca")
    original = flowio.FlowData(f"{DATA}/fcs/{name}", nextdata_offset=0).as_array()
    assert np.allclose(flowio.FlowData("out.fcs").as_array()[:, : original.shape[1]], original, rtol=1e-7)


def assert_onnx_agrees(lowland, options, **inputs):
    lowland(f"fit {options} -o map.npy --model model --epochs 20")
    lowland("onnx model -o model.onnx")
    found = onnxruntime.InferenceSession("model.onnx").run(["map"], inputs)[0]
    expected = np.load("map.npy")
    assert abs(found - expected).max() < 1e-4 * np.ptp(expected[:, 0])


@pytest.mark.parametrize("method", ["neural-sne", "autoencoder", "dc-kmeans", "salient-sne", "pca"])
def test_onnx_reproduces_a_compensated_and_transformed_map(lowland, method):
    events, spillover = cells(600, 5), np.eye(5)
    spillover[0, 1], spillover[1, 0] = 0.2, 0.05
    write_fcs("a.fcs", events, spillover="2,FL0,FL1,1,0.2,0.05,1")
    options = f"a.fcs --method {method} --transform FL2=arcsinh:150 --transform FL3=log --exclude FL4"
    assert_onnx_agrees(lowland, options, values=events, unmixing=np.linalg.inv(spillover).astype("f4"))


@pytest.mark.parametrize("options", ["--standardise", "--metric cosine"])
def test_onnx_reproduces_components_missing_values_and_outliers(lowland, options):
    values = cells(600, 70)
    values[5, 3], values[9] = np.nan, 1e7
    np.save("a.npy", values)
    assert_onnx_agrees(lowland, f"a.npy {options}", values=values)


def test_onnx_reproduces_normalised_counts(lowland):
    counts = np.random.default_rng(0).poisson(0.4 + cells(300, 120).clip(0) / 3000).astype("f4")
    names = [f"{'AB'[gene % 2]}{gene}" for gene in range(120)]
    np.savetxt("a.csv", counts, "%d", ",", header=",".join(names), comments="")
    assert_onnx_agrees(lowland, "a.csv", values=counts, totals=counts.sum(1, keepdims=True))


def cohort_counts(folder):
    command = ["snakemake", "--snakefile", ROOT / "workflow" / "Snakefile", "--cores", "2", "--config"]
    settings = [f"samples={folder}", f"lowland={PROGRAM}", "fit_files=3", "fit_options=--preset quick --find leiden"]
    subprocess.run([*command, *settings], check=True)
    return np.loadtxt("results/counts.csv", str, delimiter=",", skiprows=1, quotechar='"')


def test_the_workflow_counts_every_event_of_a_cohort(lowland):
    os.mkdir("my cohort")
    for seed in range(4):
        write_fcs(f"my cohort/donor {seed}.fcs", cells(300, 8, seed))
    counts = cohort_counts("my cohort")
    assert len(set(counts[:, 0])) == 4
    assert sum(int(count) for _, name, count, _ in counts if name != "(none)") > 1150


@pytest.mark.skipif(not DATA, reason="LOWLAND_DATA is not set")
def test_the_workflow_runs_on_six_cytof_files(lowland):
    counts = cohort_counts(f"{DATA}/mass/cytonorm")
    assert (len(set(counts[:, 0])), counts[:, 2].astype(int).sum()) == (6, 6000)
    assert len(set(counts[:, 1])) > 3
