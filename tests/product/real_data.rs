//! Files from real instruments and studies, against the reference values beside them.

use serde_json::Value;

use crate::support::{assert_close, data_path};
use crate::{Folder, assert_says, names, numbers};

fn expected(folder: &str) -> serde_json::Map<String, Value> {
    let all: Value =
        serde_json::from_slice(&std::fs::read(data_path(folder).join("expected.json")).unwrap()).unwrap();
    all.get("files").unwrap_or(&all).as_object().unwrap().clone()
}

#[track_caller]
fn assert_each_close(actual: impl IntoIterator<Item = impl Into<f64>>, expected: &Value, what: &str) {
    let actual: Vec<f64> = actual.into_iter().map(Into::into).collect();
    assert_eq!(actual.len(), numbers(expected).len(), "{what}");
    for (actual, expected) in actual.into_iter().zip(numbers(expected)) {
        assert!(
            (actual - f64::from(expected)).abs() <= 1e-5 * (1.0 + f64::from(expected).abs()),
            "{what}: {actual} is not {expected}"
        );
    }
}

#[test]
#[cfg_attr(not(lowland_data), ignore = "needs LOWLAND_DATA")]
fn every_instruments_file_gives_its_expected_values_and_a_map() {
    let folder = Folder::new();
    for (place, (name, file)) in ["fcs", "flow"]
        .into_iter()
        .flat_map(|place| expected(place).into_iter().map(move |entry| (place, entry)))
    {
        let path = format!("@{place}/{name}");
        if let Some(error) = file["error"].as_str() {
            folder.fails(&format!("inspect {path}"), error);
            continue;
        }
        let about = folder.json(&format!("inspect {path}"));
        let listed = |key: &str| {
            Value::from_iter(about["columns"].as_array().unwrap().iter().map(|column| column[key].clone()))
        };
        assert_eq!(
            (&about["rows"], &listed("name"), &listed("marker")),
            (&file["events"], &file["channels"], &file["markers"]),
            "{name}"
        );
        folder.run(&format!("convert {path} --raw -o raw.npy"));
        let raw = folder.matrix("raw.npy");
        assert_each_close(raw.row(0).to_vec(), &file["scaled"]["first_row"], &name);
        assert_each_close(raw.row(raw.rows - 1).to_vec(), &file["scaled"]["last_row"], &name);
        assert_each_close(raw.column_means(), &file["scaled"]["mean"], &name);
        if raw.rows > 2 && raw.row(0) != raw.row(1) {
            folder.run(&format!("fit {path} -o copy.fcs --method pca"));
            assert!(
                folder
                    .matrix("copy.fcs")
                    .iter_rows()
                    .zip(raw.iter_rows())
                    .all(|(copy, raw)| copy.starts_with(raw)),
                "{name}"
            );
        }
        let Some(channels) = file["transforms"]["channels"].as_array() else { continue };
        let channels: Vec<_> = channels.iter().map(|channel| channel.as_str().unwrap()).collect();
        for (key, form) in
            [("compensated", "linear"), ("logicle", "logicle:262144"), ("arcsinh", "arcsinh:150")]
        {
            folder.run(&format!(
                "convert {path} -o out.npy --columns {} --transform {form}",
                channels.join(",").replace(' ', "~")
            ));
            let place = |channel: &&str| {
                file["channels"].as_array().unwrap().iter().position(|own| own == channel).unwrap()
            };
            let (out, rank) = (folder.matrix("out.npy"), |channel| {
                channels.iter().filter(|other| place(other) < place(channel)).count()
            });
            assert_each_close(
                channels.iter().map(|channel| out.column_means()[rank(channel)]),
                &file["transforms"][key]["mean"],
                &name,
            );
        }
    }
}

#[test]
#[cfg_attr(not(lowland_data), ignore = "needs LOWLAND_DATA")]
fn mass_files_get_arcsinh_and_markers_only() {
    let folder = Folder::new();
    folder.run("convert @mass/pbmc_mem.fcs -o out.npy");
    folder.run("convert @mass/pbmc_mem.npy -o expected.npy");
    assert_close(&folder.matrix("out.npy").values, &folder.matrix("expected.npy").values, 1e-6);
    folder.run("convert @mass/cytonorm -o six.csv");
    let six = folder.dataset("six.csv");
    assert_eq!(
        (six.rows, six.columns.len(), names(&six)[0], names(&six)[36]),
        (6000, 37, "CD235ab_CD61", "CD56")
    );
}

#[test]
#[cfg_attr(not(lowland_data), ignore = "needs LOWLAND_DATA")]
fn a_flowjo_workspace_gives_flowjos_labels() {
    let folder = Folder::new();
    folder.run("fit @flow/flowsom_68983.fcs --workspace @flow/flowsom_68983.wsp --labels @flow/flowsom_68983.labels.csv -o map.csv --method pca");
    let (ours, theirs) = (folder.column("map.csv", "Gate"), folder.column("map.csv", "label"));
    // The label file leaves out the workspace's double-negative and double-positive T cells.
    let differing = ours
        .iter()
        .zip(&theirs)
        .filter(|&(ours, theirs)| *ours != theirs.replace("Unlabeled", "") && !ours.starts_with('D'))
        .count();
    assert!(differing <= 5, "{differing} of 19,225 differ");
}

#[test]
#[cfg_attr(not(lowland_data), ignore = "needs LOWLAND_DATA")]
fn every_single_cell_layout_gives_its_expected_values() {
    let folder = Folder::new();
    for (name, file) in expected("scrna").into_iter().filter(|(_, file)| file["cells"].is_u64()) {
        let about = folder.json(&format!("inspect @scrna/{name}"));
        assert_eq!(
            (&about["rows"], &about["columns"][0]["name"]),
            (&file["cells"], &file["first_gene"]),
            "{name}"
        );
        let mut titles = file["categorical_obs"].as_object().into_iter().flat_map(|labels| labels.keys());
        assert!(
            titles.all(|title| about["labels"].as_array().unwrap().contains(&title.as_str().into())),
            "{name}"
        );
        folder.run(&format!("convert @scrna/{name} --raw -o raw.npy"));
        let raw = folder.matrix("raw.npy");
        assert_each_close(
            (0..5).map(|cell| raw.row(cell).iter().map(|&value| f64::from(value)).sum::<f64>()),
            &file["first_5_cell_sums"],
            &name,
        );
        assert_eq!(raw.values.iter().filter(|&&value| value != 0.0).count(), file["nonzero"], "{name}");
    }
    folder.run("convert @scrna/retina_major.npy -o expected.npy");
    for name in ["h5ad/retina_major_csc_gzip.h5ad", "retina_major.counts.csv"] {
        folder.run(&format!("convert @scrna/{name} -o out.npy"));
        assert_close(&folder.matrix("out.npy").values, &folder.matrix("expected.npy").values, 1e-6);
    }
    assert_says(folder.run("convert @scrna/h5ad/pbmc68k_reduced.h5ad -o out.npy"), "not normalised again");
    assert!(
        folder.json("score @scrna/h5ad/pbmc68k_reduced.h5ad @scrna/h5ad/pbmc68k_reduced.h5ad --layer X_pca")
            ["T"]
            .as_f64()
            .unwrap()
            > 0.9
    );
}

#[test]
#[cfg_attr(not(lowland_data), ignore = "needs LOWLAND_DATA")]
fn from_cd4_to_cd8_t_cells_raises_cd8_and_lowers_cd4() {
    let folder = Folder::new();
    // The plain autoencoder lays the two out side by side, along a direction that other markers share.
    for method in ["neural-sne", "dc-kmeans", "salient-sne"] {
        folder.run(&format!("fit @mass/pbmc_mem.fcs -o map.npy --model model --method {method}"));
        let found = folder.json("explain model @mass/pbmc_mem.fcs --labels cluster --from 1 --to 2");
        for key in ["saliency", "integrated_gradients"] {
            let (values, mut order) = (numbers(&found[key]), Vec::from_iter(0..25));
            order.sort_by(|&a, &b| values[b].abs().total_cmp(&values[a].abs()));
            let mut top: Vec<_> = order[..2]
                .iter()
                .map(|&at| (found["features"][at].as_str().unwrap(), values[at] > 0.0))
                .collect();
            top.sort();
            assert_eq!(top, [("CD4", key != "saliency"), ("CD8", true)], "{method} {key}");
        }
    }
}

#[test]
#[cfg_attr(not(lowland_data), ignore = "needs LOWLAND_DATA")]
fn from_1_to_2_lowers_the_central_stroke() {
    let (folder, digits) =
        (Folder::new(), "@mnist/t10k-images-idx3-ubyte.gz --labels @mnist/t10k-labels-idx1-ubyte.gz");
    for method in ["neural-sne", "salient-sne"] {
        folder.run(&format!("fit {digits} -o map.npy --model model --method {method}"));
        let saliency = numbers(&folder.json(&format!("explain model {digits} --from 1 --to 2"))["saliency"]);
        let stroke: f32 = (10..17).flat_map(|line| &saliency[28 * line + 13..][..3]).sum();
        assert!(stroke < 0.0, "{method}: {stroke}");
    }
}
