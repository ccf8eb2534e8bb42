use lowland::Matrix;
use lowland::prep::Transform;
use lowland::random::Random;
use serde_json::json;

use crate::made_up::fcs;
use crate::support::{assert_close, blobs};
use crate::{Folder, assert_says, names};

const PANEL: [&str; 5] = ["FSC-A", "FL1-A:CD3", "FL2-A:CD4", "FL3-A:CD8", "Time"];

fn events() -> Matrix {
    blobs(90, 5, 3, 1).times(300.0)
}

/// The events as measured when `share` of CD3's light reaches CD4's detector.
fn spilled(channels: &[&str], share: f32, keyword: bool) -> Vec<u8> {
    let truth = events();
    let measured = Matrix::from_fn(90, 5, |row, column| {
        truth.row(row)[column] + f32::from(column == 2) * share * truth.row(row)[1]
    });
    fcs(
        channels,
        &measured,
        &if keyword { format!("|$SPILLOVER=2,FL1-A,FL2-A,1,{share},0,1") } else { String::new() },
    )
}

#[test]
fn each_file_is_compensated_once_by_its_own_or_a_supplied_matrix() {
    let marked = ["FSC-A", "Comp-FL1-A:CD3", "Comp-FL2-A:CD4", "Comp-FL3-A:CD8", "Time"];
    let folder = Folder::new()
        .with("true.fcs", spilled(&PANEL, 0.0, false))
        .with("own.fcs", spilled(&PANEL, 0.3, true))
        .with("bare.fcs", spilled(&PANEL, 0.5, false))
        .with("done.fcs", fcs(&marked, &events(), "|SPILL=2,FL1-A,FL2-A,1,0.3,0,1"))
        .with("matrix.csv", ",FL1-A :: CD3,FL2-A :: CD4\nFL2-A :: CD4,0,100\nFL1-A :: CD3,100,50\n");
    folder.run("fit true.fcs -o true.npy --method pca --model model");
    for input in [
        "own.fcs",
        "bare.fcs --spillover matrix.csv",
        "bare.fcs matrix.csv",
        "done.fcs",
        "done.fcs --spillover matrix.csv",
    ] {
        folder.run(&format!("project model {input} -o map.npy"));
        assert_close(&folder.matrix("map.npy").values, &folder.matrix("true.npy").values, 1e-4);
    }
}

#[test]
fn markers_match_in_any_order_and_a_missing_or_changed_one_is_named() {
    let (events, order) = (events(), [3, 0, 2, 1]);
    let moved = Matrix::from_fn(90, 4, |row, column| events.row(row)[order[column]]);
    let folder = Folder::new()
        .with("a.fcs", fcs(&PANEL, &events, ""))
        .with("moved.fcs", fcs(&["X:cd8", "FSC-A", "FL2-A", "FL3-A:CD3"], &moved, ""))
        .with("changed.fcs", fcs(&["FSC-A", "FL1-A:CD3", "FL2-A:CD19", "FL3-A:CD8", "Time"], &events, ""))
        .with("short.fcs", fcs(&["FSC-A", "FL1-A:CD3", "FL2-A:CD4", "Time"], &moved, ""));
    folder.run("fit a.fcs -o a.npy --method pca --model model");
    folder.run("project model moved.fcs -o moved.npy");
    assert_eq!(folder.matrix("moved.npy"), folder.matrix("a.npy"));
    folder.fails("project model changed.fcs -o x.npy", "changed.fcs: FL2-A holds CD19 instead of CD4");
    folder.fails("project model short.fcs -o x.npy", "short.fcs: CD8 is missing");
    assert_says(
        folder.run("convert a.fcs changed.fcs -o both.csv"),
        "In changed.fcs, FL2-A holds CD19 instead of CD4",
    );
    assert_eq!(names(&folder.dataset("both.csv")), ["CD3", "CD8"]);
}

#[test]
fn only_markers_are_embedded_by_default() {
    let panels: [(&[&str], &[&str]); 2] = [
        (
            &[
                "Time",
                "FSC-A",
                "B1-A:CD3",
                "B1-H:CD3",
                "R1-A:Live/Dead",
                "V1-A",
                "V2-A:Ki-67",
                "V3-A:AF700 - PI3K",
                "V4-A:PI",
                "UMAP_1",
                "cluster",
            ],
            &["CD3 (B1-A)", "Ki-67", "AF700 - PI3K"],
        ),
        (
            &[
                "Event_length",
                "Center",
                "Ir191Di:191Ir_DNA1",
                "Pt195Di:195Pt",
                "Ce140Di:Beads",
                "Pd102Di:BC1",
                "Nd142Di:CD19",
                "Er170Di:CD3",
            ],
            &["CD19", "CD3"],
        ),
    ];
    for (channels, expected) in panels {
        let folder =
            Folder::new().with("a.fcs", fcs(channels, &blobs(20, channels.len(), 2, 1).times(100.0), ""));
        folder.run("convert a.fcs -o out.csv");
        assert_eq!(names(&folder.dataset("out.csv")), expected);
    }
}

#[test]
fn each_kind_of_instrument_gets_its_transform() {
    for (instrument, transform) in
        [("CytoFLEX S", "logicle"), ("DVSSCIENCES-CYTOF", "cofactor 5:"), ("Aurora", "cofactor 6000")]
    {
        let folder = Folder::new().with("a.fcs", fcs(&PANEL, &events(), &format!("|$CYT={instrument}")));
        assert_says(folder.run("convert a.fcs -o out.npy"), transform);
    }
}

#[test]
fn the_quick_transforms_equal_the_exact_ones() {
    let mut random = Random::new(1, "values");
    let raw = Matrix::from_fn(3000, 2, |_, _| random.normal() * 10_f32.powf(14.0 * random.uniform() - 3.0));
    let folder = Folder::new().with("a.fcs", fcs(&["A", "B"], &raw, ""));
    let forms = [
        ("arcsinh:5", Transform::Arcsinh { cofactor: 5.0 }),
        ("logicle", Transform::logicle(262_144.0)),
        ("logicle:10000,1.5,5,0.5", Transform::Logicle { t: 1e4, w: 1.5, m: 5.0, a: 0.5 }),
        ("log:2", Transform::Log { floor: 2.0 }),
    ];
    for (form, transform) in forms {
        folder.run(&format!("convert a.fcs -o out.npy --transform {form}"));
        assert_close(
            &folder.matrix("out.npy").values,
            &raw.values.iter().map(|&value| transform.apply(value.into()) as f32).collect::<Vec<_>>(),
            2e-6,
        );
    }
    assert_close(
        &[0.0, 262_144.0].map(|value| Transform::logicle(262_144.0).apply(value) as f32),
        &[0.5 / 4.5, 1.0],
        1e-7,
    );
}

#[test]
fn a_saved_recipe_replays_chained_gates_and_the_map_keeps_the_rows_numbers() {
    let events =
        Matrix::from_fn(100, 5, |row, column| [row, 50 * (row % 10), row * row, 7 * row, row][column] as f32);
    let folder = Folder::new().with("a.fcs", fcs(&PANEL, &events, ""));
    folder.run("convert a.fcs -o out.npy --save-recipe recipe.json");
    let mut recipe: serde_json::Value = serde_json::from_str(&folder.text("recipe.json")).unwrap();
    let [x, y] = ["FSC-A", "CD3"].map(|channel| json!({"channel": channel, "transform": {"kind": "linear"}}));
    recipe["gates"] = json!([
        {"name": "big", "x": x, "y": y, "shape": {"rectangle": {"x": [80, null], "y": [null, null]}}},
        {"name": "dim", "parent": "big", "x": x, "y": y, "shape": {"polygon": [[0, -5], [200, -5], [200, 75], [0, 75]]}},
    ]);
    let folder = folder.with("recipe.json", recipe.to_string());
    folder.run("fit a.fcs --recipe recipe.json --gate dim -o map.csv --method pca --model model");
    assert_eq!(folder.column("map.csv", "row"), ["81", "82", "91", "92"]);
    folder.run("project model a.fcs -o again.csv");
    assert_eq!(folder.text("again.csv"), folder.text("map.csv"));
    folder.fails("convert a.fcs --recipe recipe.json --gate live -o x.csv", "The gates are: big, dim");
}

#[test]
fn many_files_are_sampled_grouped_counted_and_exported_one_by_one() {
    let folder = Folder::new()
        .with("a.fcs", fcs(&PANEL, &events(), "|$SRC=mouse 1"))
        .with("b.fcs", fcs(&PANEL, &events().select_rows(0..30), ""))
        .with("groups.csv", "file,diet\nB,lean\na.fcs,fat\n");
    assert_says(folder.run("fit a.fcs b.fcs --groups groups.csv --fit-rows 40 --equally -o map.csv -o out.fcs --counts counts.csv --method pca"), "learns from 40 rows");
    assert_eq!(folder.column("counts.csv", "count"), ["90", "0", "0", "0", "30", "0"]);
    assert_eq!(folder.column("map.csv", "map_x")[..30], folder.column("map.csv", "map_x")[90..]);
    let (copy, values) = (folder.dataset("out_a.fcs"), folder.matrix("out_a.fcs"));
    assert_eq!(
        (&names(&copy)[5..7], copy.cytometry().unwrap().keywords.get("$SRC")),
        (&["map_x", "map_y"][..], Some("mouse 1"))
    );
    assert!(
        values
            .iter_rows()
            .zip(events().iter_rows())
            .all(|(new, old)| new[..5] == *old && (1.0..262_144.0).contains(&new[5]))
    );
    assert_eq!(folder.dataset("out_b.fcs").rows, 30);
}
