use crate::made_up::{csv, npy};
use crate::support::{assert_close, blobs, noise, purity};
use crate::{Folder, assert_says, numbers};

fn labelled(names: [&str; 3]) -> Folder {
    Folder::new().with("a.csv", csv("u,v,w,z,kind", &blobs(150, 4, 3, 1), |row| names[row % 3].to_owned()))
}

#[test]
fn a_saved_model_puts_its_training_rows_where_they_were() {
    let folder = labelled(["a", "b", "c"]);
    for method in ["neural-sne", "autoencoder", "dc-kmeans", "salient-sne", "umap", "tsne", "pca"] {
        let said = folder.run(&format!(
            "fit a.csv -o map.csv -o map.npy --model model --preset quick --backend cpu --method {method}"
        ));
        assert_says(&said, "Back end: CPU");
        assert_eq!(said.contains("holds its training rows"), ["umap", "tsne"].contains(&method));
        assert_eq!(said.contains("learnt from the labels"), method == "salient-sne");
        assert_eq!(folder.text("map.csv").contains(",cluster,"), method == "dc-kmeans");
        assert!(purity(folder.matrix("map.npy").values.as_chunks().0, |row| row % 3) > 0.9, "{method}");
        folder.run("project model a.csv -o again.csv --backend cpu");
        assert_eq!(folder.text("again.csv"), folder.text("map.csv"), "{method}");
        assert_says(folder.run("project model a.csv -o again.npy --backend gpu"), "Back end: GPU");
        assert_close(&folder.matrix("again.npy").values, &folder.matrix("map.npy").values, 1e-4);
    }
}

#[test]
fn a_network_model_does_not_grow_with_its_rows() {
    let folder =
        Folder::new().with("small.npy", npy(&noise(5000, 4, 1))).with("large.npy", npy(&noise(40_000, 4, 1)));
    let [small, large] = ["small", "large"].map(|name| {
        folder.run(&format!("fit {name}.npy -o map.npy --model model --epochs 1"));
        folder.path("model").metadata().unwrap().len()
    });
    assert!(large < small + 1000);
}

#[test]
fn a_failure_leaves_existing_files_as_they_were() {
    let folder = labelled(["a", "b", "c"]).with("map.csv", "precious").with("short.csv", "label\nx\ny\n");
    let original = folder.text("a.csv");
    folder.fails("fit missing.csv -o map.csv", "missing.csv");
    folder.fails("fit a.csv -o map.csv --epochs 0", "epochs must be from 1");
    folder.fails("fit a.csv -o map.csv --labels short.csv", "it has 2 labels, but the data has 150 rows");
    folder.fails("fit a.csv -o map.csv --labels colour", "neither a file nor a column");
    folder.fails("fit a.csv -o map.csv -o x.svg --method pca --colour CD99", "no column \"CD99\"");
    folder.fails("fit a.csv -o map.csv --model nowhere/model", "cannot be written");
    folder.fails("fit a.csv -o map.txt", "must end in");
    folder.fails("fit a.csv -o a.csv --method pca", "also an input");
    folder.fails("project a.csv a.csv -o map.csv", "not a Lowland model");
    assert_eq!((folder.text("map.csv"), folder.text("a.csv")), ("precious".to_owned(), original));
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 3);
}

#[test]
fn markup_and_formulas_stay_text() {
    let folder = labelled(["=SUM(A1)", "<script>&", "-5"]);
    folder.run("fit a.csv -o map.csv -o map.svg -o map.png --width 300 --counts counts.csv --method pca");
    assert_eq!(folder.column("map.csv", "kind")[..3], ["'=SUM(A1)", "<script>&", "-5"]);
    assert_says(folder.text("counts.csv"), ",'=SUM(A1),50,");
    let svg = folder.text("map.svg");
    assert!(
        roxmltree::Document::parse(&svg)
            .unwrap()
            .descendants()
            .any(|node| node.has_tag_name("text") && node.text() == Some("<script>&"))
    );
    assert_eq!(std::fs::read(folder.path("map.png")).unwrap()[16..20], 300_u32.to_be_bytes());
}

#[test]
fn a_map_from_any_tool_is_scored() {
    let flat = noise(200, 2, 1);
    let folder = Folder::new()
        .with("a.npy", npy(&flat))
        .with("same.csv", csv("UMAP_1,UMAP_2,n", &flat, |row| (row * 3).to_string()))
        .with("random.npy", npy(&noise(200, 2, 2)));
    let same = folder.json("score a.npy same.csv");
    assert_eq!(
        (same["n"].as_u64(), same["k"].as_u64(), same["avg"].as_f64()),
        (Some(200), Some(30), Some(1.0))
    );
    assert!(
        (0.45..0.6)
            .contains(&folder.json("score a.npy random.npy --k 5 --sample 100")["T"].as_f64().unwrap())
    );
    folder.fails("score a.npy same.csv --k 100", "K must be below half");
}

#[test]
fn found_clusters_travel_with_the_model_and_are_explained_and_counted() {
    let folder = labelled(["a", "b", "c"]).with(
        "new.csv",
        csv("u,v,w,z,kind", &blobs(150, 4, 3, 1).select_rows([0, 3, 6]), |_| "a".to_owned()),
    );
    folder.run("fit a.csv -o map.csv --preset quick --find leiden --keep-clusters --model model --methods methods.txt --seed 41");
    assert_says(folder.text("methods.txt"), "with seed 41");
    folder.run("project model new.csv -o new.npy --counts counts.csv");
    assert_eq!(folder.text("counts.csv").matches(",3,100.0000").count(), 1);
    assert!(folder.text("counts.csv").ends_with("(none),0,0.0000\n"));
    let explained = folder.json("explain model a.csv --labels kind --from a --to b --ensemble 2");
    assert_eq!(explained["features"], serde_json::json!(["u", "v", "w", "z"]));
    assert_close(&[numbers(&explained["integrated_gradients"]).iter().sum()], &[1.0], 1e-4);
    folder.fails("explain model a.csv --labels kind --from a --to q", "The groups are: a, b, c");
}

#[test]
fn a_model_of_format_1_still_gives_its_map_and_a_newer_one_is_refused() {
    let model = include_bytes!("../fixtures/model-1.safetensors");
    let mut newer = model.to_vec();
    let at = model.windows(17).position(|text| text == b"format_version\\\":").unwrap();
    newer[at + 17] = b'9';
    let folder = Folder::new()
        .with("model", model)
        .with("newer", newer)
        .with("a.csv", include_bytes!("../fixtures/rows.csv"))
        .with("expected.csv", include_bytes!("../fixtures/model-1-map.csv"));
    folder.run("project model a.csv -o map.csv");
    assert_close(&folder.matrix("map.csv").values, &folder.matrix("expected.csv").values, 1e-6);
    assert_eq!(folder.column("map.csv", "population"), folder.column("expected.csv", "population"));
    folder.fails("project newer a.csv -o map.csv", "format version 9, from a newer Lowland");
}
