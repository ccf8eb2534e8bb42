use std::io::Write;

use lowland::Matrix;
use lowland::random::Random;

use crate::made_up::{csv, idx, npy};
use crate::support::{assert_close, noise};
use crate::{Folder, assert_says, names, read, values};

const CLEAN: &str = "id,height,weight,kind\nr1,1.5,2000.25,cat\nr2,-0.25,3.5,dog é\nr3,0.75,4,cat\n";

#[test]
fn a_table_as_people_save_it_reads_as_the_clean_one() {
    let european = CLEAN.replace(',', ";").replace('.', ",");
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    zipped.write_all(CLEAN.as_bytes()).unwrap();
    let texts = [
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " | "),
        CLEAN.replace('\n', "\r\n\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace("2000.25", "\"2,000.25\"").replace('-', "−"),
        european.replace("2000", "2.000"),
        format!("{CLEAN}Total,2,2007.75,\n"),
        CLEAN.replace("r1", ",(m),-,\nr1"),
        format!("sep=;\n{european}"),
        format!("\u{feff}Study 7,,,\nExported,2024,,\n,,,\n{CLEAN},,,\n"),
        format!("# a comment\n{CLEAN}# another\n"),
        CLEAN.replace("r3", "id,height,weight,kind\nr3"),
    ];
    let utf16 = [0xff, 0xfe].into_iter().chain(CLEAN.encode_utf16().flat_map(u16::to_le_bytes)).collect();
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16, zipped.finish().unwrap()]) {
        let shown = String::from_utf8_lossy(&bytes).into_owned();
        let table = read("a.csv", bytes).unwrap_or_else(|error| panic!("{shown}: {error}"));
        assert_eq!(
            (names(&table), values(&table).values),
            (vec!["height", "weight"], vec![1.5, 2000.25, -0.25, 3.5, 0.75, 4.0]),
            "{shown}"
        );
        assert_eq!((table.ids.unwrap().of(2), table.labels[0].of(1)), (Some("r3"), Some("dog é")), "{shown}");
    }
}

#[test]
fn headers_are_told_from_data() {
    let cases: [(&str, &[&str]); 5] = [
        ("1.5,2\n3,4\n", &["column 1", "column 2"]),
        ("1.5e+00  2\n 3 4\n", &["column 1", "column 2"]),
        ("0,1,2\n0.5,2,3\n4,5,6\n", &["0", "1", "2"]),
        ("a\tb\nr1\t1\t2\nr2\t3\t4\n", &["a", "b"]),
        ("id,400,402\ns1,1,2\ns2,3,4\n", &["400", "402"]),
    ];
    for (text, expected) in cases {
        let table = read("a.txt", text).unwrap();
        assert_eq!((names(&table), table.rows), (expected.to_vec(), 2), "{text}");
    }
}

#[test]
fn an_unclear_table_is_refused_with_its_cause() {
    let cases = [
        (CLEAN.replace("3.5", "3.5 kg").into_bytes(), "line 3 has \"3.5 kg\" in the column \"weight\""),
        (CLEAN.replace("1.5", "oops").into_bytes(), "line 2 has \"oops\""),
        (CLEAN.replace(",4,cat", "").into_bytes(), "line 4 has 2 cells"),
        (b"a\tb\n1,234\t2\n3,456\t4\n".to_vec(), "decimal comma"),
        (b"a,b\n1,M\xfcller\n2,x\n".to_vec(), "not UTF-8"),
        (b"a,b\n".to_vec(), "no rows"),
        (Vec::new(), "empty"),
        (vec![1, 2, 3, 4], "neither text nor"),
    ];
    for (bytes, cause) in cases {
        let message = read("a.csv", bytes).err().unwrap();
        assert_says(&message, "a.csv: ");
        assert_says(message, cause);
    }
}

#[test]
fn any_rows_of_a_table_of_many_blocks_read_back() {
    let (matrix, mut random) = (noise(60_000, 4, 1), Random::new(1, "spans"));
    let table =
        read("a.csv", csv("a,b,c,d,note", &matrix, |row| format!("\"line\n\"\"{}\"\", end\"", row % 7)))
            .unwrap();
    assert_eq!((table.rows, table.labels[0].of(59_999)), (60_000, Some("line\n\"2\", end")));
    for _ in 0..20 {
        let start = random.below(60_000);
        let rows = start..start + random.below(60_000 - start);
        assert!(table.read(rows.clone()).unwrap() == matrix.select_rows(rows));
    }
}

#[test]
fn ids_indices_and_labels_are_not_embedded_and_unlike_units_are_standardised() {
    let noise = noise(40, 2, 1);
    let matrix = Matrix::from_fn(40, 5, |row, column| {
        [row as f32, (row * 37 % 101) as f32, noise.row(row)[0], 900.0 * noise.row(row)[1], (row % 3) as f32]
            [column]
    });
    let folder = Folder::new()
        .with("a.csv", csv(",Patient ID,mm,grams,class,site", &matrix, |row| ["x", "y"][row % 2].to_owned()));
    assert_says(folder.run("convert a.csv -o out.csv"), "Not embedded: index, Patient ID, class, site.");
    let out = folder.matrix("out.csv");
    assert_close(
        &[out.columns as f32, out.values.iter().map(|value| value * value).sum::<f32>() / 80.0],
        &[2.0, 1.0],
        1e-4,
    );
    folder.run("convert a.csv -o raw.npy --raw");
    assert_eq!(folder.matrix("raw.npy"), matrix);
}

#[test]
fn missing_values_get_their_columns_mean_and_are_counted() {
    let folder = Folder::new().with("a.csv", "a,b\n1,NA\n,4\n3,inf\n2,2\n");
    assert_says(folder.run("convert a.csv -o out.npy"), "3 missing or infinite values");
    assert_eq!(folder.matrix("out.npy").values, [1.0, 3.0, 2.0, 4.0, 3.0, 3.0, 2.0, 2.0]);
}

#[test]
fn an_array_and_pictures_are_embedded_as_they_are() {
    let matrix = Matrix::from_fn(9, 2, |row, column| (row * (1 + 1000 * column)) as f32);
    let folder = Folder::new()
        .with("a.npy", npy(&matrix))
        .with("images", idx(&[3, 2, 2], &[0, 255, 1, 2, 0, 0, 3, 4, 0, 9, 5, 6]))
        .with("labels", idx(&[3], &[7, 1, 7]));
    folder.run("convert a.npy -o out.npy");
    assert_eq!(folder.matrix("out.npy"), matrix);
    assert_says(folder.run("fit images labels -o map.csv --method pca"), "pictures of 2 × 2 pixels");
    assert_eq!(folder.column("map.csv", "label"), ["7", "1", "7"]);
}

#[test]
fn data_far_from_zero_keeps_its_digits() {
    let near = noise(60, 3, 1);
    let lines = near.iter_rows().map(|row| {
        row.iter().map(|&value| (1e9 + f64::from(value)).to_string()).collect::<Vec<_>>().join(",")
    });
    let folder =
        Folder::new().with("far.csv", lines.collect::<Vec<_>>().join("\n")).with("near.npy", npy(&near));
    folder.run("fit far.csv -o far.npy --method pca");
    folder.run("fit near.npy -o map.npy --method pca");
    assert_close(&folder.matrix("far.npy").values, &folder.matrix("map.npy").values, 1e-4);
}
