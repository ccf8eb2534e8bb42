use lowland::Matrix;
use lowland::io::{self, Source};
use lowland::job::Job;
use lowland::random::Random;
use pollster::block_on;

use crate::made_up::{MATRIX_MARKET, csv};
use crate::support::assert_close;
use crate::{Folder, assert_says, names, values};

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
fn a_matrix_of_many_blocks_is_the_same_in_any_order_and_dress() {
    let mut random = Random::new(1, "entries");
    let counts = Matrix::from_fn(500, 900, |_, _| random.below(3) as f32 * random.below(200) as f32);
    let entries = (0..500 * 900).filter(|&at| counts.values[at] > 0.0);
    let mut entries: Vec<_> = entries.map(|at| (at % 900 + 1, at / 900 + 1, counts.values[at])).collect();
    let list = |name, count| {
        Source::new(name, (0..count).map(|at| format!("n{at}\n")).collect::<String>().into_bytes())
    };
    let read = |lines: &[String], claimed: usize| {
        let head = format!("%%MatrixMarket matrix coordinate real general\n%\n900 500 {claimed}\n");
        let source = Source::new("matrix.mtx", (head + &lines.concat()).into_bytes());
        let lists = [list("genes.tsv", 900), list("barcodes.tsv", 500)];
        block_on(io::read(&source, None, &lists, Job::unwatched())).map(|dataset| values(&dataset))
    };
    let mut plain: Vec<_> =
        entries.iter().map(|(gene, cell, count)| format!("{gene} {cell} {count}\n")).collect();
    assert!(read(&plain, plain.len()).unwrap() == counts);
    random.shuffle(&mut entries);
    let dressed: Vec<_> =
        entries.iter().map(|(gene, cell, count)| format!(" {gene}\t{cell}  {count:e} \r\n\r\n")).collect();
    assert!(read(&dressed, plain.len()).unwrap() == counts);

    assert_says(read(&plain, plain.len() - 1).unwrap_err(), "more than");
    assert_says(read(&plain, 1 << 40).unwrap_err(), "truncated");
    for bad in ["901 1 1\n", "0 1 1\n", "1 1\n", "1 1 x\n", "1.5 1 1\n"] {
        plain[150_000] = bad.to_owned();
        assert_says(read(&plain, plain.len()).unwrap_err(), "line 150004 is not an entry");
    }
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
