//! The TEXT segment.

use std::collections::BTreeMap;

/// Keywords in upper case, with trimmed values.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Keywords(pub BTreeMap<String, String>);

impl Keywords {
    /// The standard doubles a delimiter inside a name or a value, and forbids empty values. Instruments write
    /// them all the same, and some never double. The reading that finds the most standard keywords wins.
    pub(super) fn parse(text: &[u8]) -> Self {
        let readings = [(false, false), (true, true), (false, true)].map(|(in_names, in_values)| {
            let (mut keywords, mut rest) = (Self::default(), text.get(1..).unwrap_or_default());
            while !rest.is_empty() {
                let name = take_field(&mut rest, text[0], in_names).to_uppercase();
                let value = take_field(&mut rest, text[0], in_values);
                if !name.is_empty() {
                    keywords.0.entry(name).or_insert(value);
                }
            }
            keywords
        });
        let standard = |keywords: &Self| {
            let is_standard = |name: &&String| {
                name.starts_with('$') && name.bytes().skip(1).all(|byte| byte.is_ascii_alphanumeric())
            };
            keywords.0.keys().filter(is_standard).count()
        };
        readings.into_iter().max_by_key(standard).unwrap_or_default()
    }

    pub(super) fn add_missing(&mut self, mut more: Self) {
        more.0.append(&mut self.0);
        *self = more;
    }

    /// `None` also if it is blank.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// `$P{number}{letter}`.
    pub fn of_channel(&self, number: usize, letter: &str) -> Option<&str> {
        self.get(&format!("$P{number}{letter}"))
    }

    pub(super) fn count(&self, name: &str) -> Option<u64> {
        self.get(name)?.parse().ok()
    }
}

fn take_field(rest: &mut &[u8], delimiter: u8, doubling: bool) -> String {
    let mut field = Vec::new();
    while let Some((&byte, after)) = rest.split_first() {
        *rest = after;
        if byte == delimiter {
            // A doubled delimiter that opens a value, or ends the segment, is an empty field instead.
            let opens = field.is_empty() && after.get(1) == Some(&delimiter);
            if !doubling || after.first() != Some(&delimiter) || after.len() == 1 || opens {
                break;
            }
            *rest = &after[1..];
        }
        field.push(byte);
    }
    String::from_utf8_lossy(&field)
        .trim_matches(|letter: char| letter.is_whitespace() || letter == '\0')
        .to_owned()
}
