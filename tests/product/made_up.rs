//! Files made for tests.

use lowland::Matrix;

/// `keywords` is "name=value" pairs parted by "|". `text` may rework the TEXT segment, in which "|" is the delimiter.
pub fn fcs_with(version: &str, keywords: &str, data: &[u8], text: impl Fn(String) -> String) -> Vec<u8> {
    let text = text(format!("|{}|", keywords.replace('=', "|")));
    let (start, end) = (58 + text.len(), 57 + text.len() + data.len());
    [format!("FCS{version}    {:8}{:8}{start:8}{end:8}{:8}{:8}{text}", 58, start - 1, 0, 0).as_bytes(), data]
        .concat()
}

/// Float events. A channel is its name, or "name:marker".
pub fn fcs(channels: &[&str], events: &Matrix, more: &str) -> Vec<u8> {
    let mut keywords =
        format!("$DATATYPE=F|$BYTEORD=1,2,3,4|$MODE=L|$PAR={}|$TOT={}{more}", channels.len(), events.rows);
    for (n, channel) in (1..).zip(channels) {
        let (name, marker) = channel.split_once(':').unwrap_or((channel, " "));
        keywords += &format!("|$P{n}N={name}|$P{n}S={marker}|$P{n}B=32|$P{n}R=262144|$P{n}E=0,0");
    }
    fcs_with("3.1", &keywords, bytemuck::cast_slice(&events.values), |text| text)
}

pub fn npy(matrix: &Matrix) -> Vec<u8> {
    [&lowland::io::npy::header(matrix.rows, matrix.columns, false), bytemuck::cast_slice(&matrix.values)]
        .concat()
}

/// `last` gives each row a further cell.
pub fn csv(header: &str, matrix: &Matrix, last: impl Fn(usize) -> String) -> String {
    let lines = (0..matrix.rows).map(|row| {
        matrix.row(row).iter().map(|value| format!("{value},")).collect::<String>() + &last(row) + "\n"
    });
    format!("{header}\n") + &lines.collect::<String>()
}

pub fn idx(sizes: &[u32], pixels: &[u8]) -> Vec<u8> {
    [0, 0, 8, sizes.len() as u8]
        .into_iter()
        .chain(sizes.iter().flat_map(|size| size.to_be_bytes()))
        .chain(pixels.iter().copied())
        .collect()
}

pub const MATRIX_MARKET: &str =
    "%%MatrixMarket matrix coordinate integer general\n%\n3 2 3\n1 1 5\n3 2 7\n2 1 1\n";
