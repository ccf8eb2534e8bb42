use lowland::Matrix;
use lowland::random::Random;

use crate::made_up::{MATRIX_MARKET, csv};
use crate::support::assert_close;
use crate::{Folder, assert_says, names};

#[test]
fn a_10x_folder_is_read_as_cells_by_genes() {
    let folder =
        Folder::new().with("matrix.mtx", MATRIX_MARKET).with("genes.tsv", "E1\tCD3\nE2\tCD4\nE3\tCD4\n");
    folder.fails("inspect matrix.mtx", "barcodes.tsv is missing");
    let folder = folder.with("barcodes.tsv", "AAA\nCCC\n");
    folder.run("convert . --raw -o out.csv");
    assert_eq!(folder.text("out.csv"), "CD3,CD4,CD4 (2)\n5,1,0\n0,0,7\n");
    folder.with("matrix.mtx", MATRIX_MARKET.replace("2 1 1\n", "")).fails("inspect matrix.mtx", "truncated");
}

#[test]
fn counts_are_normalised_once_and_the_variable_genes_are_kept() {
    let mut random = Random::new(1, "counts");
    let counts = Matrix::from_fn(60, 2600, |cell, gene| match gene {
        0 => 0.0,
        _ if gene % 100 == 7 => f32::from(cell % 20 == 0) * 14.0,
        _ => (1.6 * random.normal()).max(0.0).round() * (1 + cell % 2) as f32,
    });
    let header: String = (0..2600).map(|gene| format!("{}{gene},", ["Cd", "Il"][gene % 2])).collect();
    let folder = Folder::new().with("a.csv", csv(&(header + "barcode"), &counts, |cell| format!("c{cell}")));
    assert_says(folder.run("convert a.csv -o once.csv"), "Embedding 2,000 genes");
    let (once, mut totals) =
        (folder.dataset("once.csv"), counts.iter_rows().map(|row| row.iter().sum()).collect::<Vec<f32>>());
    assert!(
        !names(&once).contains(&"Cd0")
            && (7..2600).step_by(100).all(|gene| names(&once).contains(&&*format!("Il{gene}")))
    );
    let own = totals[0];
    totals.sort_by(f32::total_cmp);
    let factor = totals[29].midpoint(totals[30]) / own;
    let expected: Vec<_> = names(&once)
        .iter()
        .map(|name| (factor * counts.row(0)[name[2..].parse::<usize>().unwrap()]).ln_1p())
        .collect();
    assert_close(folder.matrix("once.csv").row(0), &expected, 1e-6);
    folder.run("convert once.csv -o twice.csv");
    assert_eq!(folder.text("twice.csv"), folder.text("once.csv"));
}
