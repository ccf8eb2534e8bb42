//! Numbers as people and spreadsheets write them.

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(super) enum Decimal {
    Point,
    Comma,
}

const MISSING: [&str; 22] = [
    "", "na", "n/a", "nan", "null", "none", "missing", "?", "-", "--", "–", "—", ".", "nd", "n.d.", "<na>",
    "#n/a", "#div/0!", "#value!", "#num!", "#null!", "\\n",
];

pub(super) fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|word| cell.trim().eq_ignore_ascii_case(word))
}

impl Decimal {
    /// The usual case, without allocating. A missing value is NaN.
    #[inline(always)]
    pub fn parse(self, cell: &[u8]) -> Option<f64> {
        if self == Self::Point
            && let Ok(number) = fast_float2::parse(cell)
        {
            return Some(number);
        }
        let cell = str::from_utf8(cell).ok()?;
        self.parse_dressed(cell).or(is_missing(cell).then_some(f64::NAN))
    }

    /// Allows marks between thousands, a typographic minus, and Excel's ways of forcing text.
    pub fn parse_dressed(self, cell: &str) -> Option<f64> {
        let cell = cell.trim().trim_start_matches(['\'', '=']).trim_matches('"').replace('−', "-");
        let (point, other) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let (whole, fraction) = cell.split_once(point).unwrap_or((&cell, ""));
        let groups: Vec<_> = whole.split([other, ' ', '\'', '’', '\u{a0}', '\u{202f}']).collect();
        let lead = groups[0].trim_start_matches(['-', '+']);
        let grouped = (1..=3).contains(&lead.len())
            && !lead.starts_with('0')
            && groups[1..].iter().all(|group| group.len() == 3);
        if groups.len() > 1 && !grouped {
            return None;
        }
        let point = if fraction.is_empty() { "" } else { "." };
        format!("{}{point}{fraction}", groups.concat()).parse().ok()
    }

    /// The convention of these cells or, if that cannot be told, a cell that both would read differently.
    pub fn of<'a>(cells: impl Iterator<Item = &'a str>, delimiter: u8) -> Result<Self, &'a str> {
        let (mut points, mut commas, mut doubtful) = (0, 0, None);
        for cell in cells.filter(|cell| cell.contains([',', '.'])) {
            match (Self::Point.parse_dressed(cell), Self::Comma.parse_dressed(cell)) {
                (Some(_), None) => points += 1,
                (None, Some(_)) => commas += 1,
                (Some(_), Some(_)) if cell.contains(',') => doubtful = Some(cell),
                _ => {}
            }
        }
        match doubtful {
            _ if commas > points => Ok(Self::Comma),
            // Semicolons are how spreadsheets make room for a decimal comma.
            Some(_) if points == 0 && delimiter == b';' => Ok(Self::Comma),
            Some(cell) if points == 0 => Err(cell),
            _ => Ok(Self::Point),
        }
    }
}
