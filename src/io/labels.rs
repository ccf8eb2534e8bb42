//! A column of text, with each distinct value stored once.

use std::collections::HashMap;

use crate::methods::UNLABELLED;

#[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Labels {
    pub title: String,
    pub names: Vec<String>,
    /// An index into `names` for each row, or [`UNLABELLED`].
    #[serde(with = "crate::pool::raw")]
    pub codes: Vec<u32>,
}

impl Labels {
    /// Empty text is no label.
    pub fn from_texts<T: AsRef<str>>(title: &str, texts: impl IntoIterator<Item = T>) -> Self {
        let mut builder = Builder::default();
        texts.into_iter().for_each(|text| builder.push(text.as_ref()));
        builder.finish(title)
    }

    pub fn from_numbers(title: &str, numbers: &[f64]) -> Self {
        let text = |&number: &f64| match number {
            _ if !number.is_finite() => String::new(),
            _ if number.fract() == 0.0 => (number as i64).to_string(),
            _ => (number as f32).to_string(),
        };
        Self::from_texts(title, numbers.iter().map(text))
    }

    pub fn of(&self, row: usize) -> Option<&str> {
        self.names.get(self.codes[row] as usize).map(String::as_str)
    }

    /// Puts the names in natural order, and takes the usual words for "no label" as that.
    pub fn tidied(mut self) -> Self {
        let is_label = |name: &str| !["unlabeled", "unlabelled", "ungated"].contains(&&*name.to_lowercase());
        let mut order: Vec<_> = (0..self.names.len()).filter(|&code| is_label(&self.names[code])).collect();
        order.sort_by_cached_key(|&code| natural_key(&self.names[code]));
        let mut new_codes = vec![UNLABELLED; self.names.len()];
        order.iter().zip(0..).for_each(|(&old, new)| new_codes[old] = new);
        self.codes.iter_mut().for_each(|code| *code = *new_codes.get(*code as usize).unwrap_or(&UNLABELLED));
        self.names = order.iter().map(|&code| std::mem::take(&mut self.names[code])).collect();
        self
    }

    /// One list after another.
    pub fn joined(title: &str, parts: impl IntoIterator<Item = Self>) -> Self {
        let mut builder = Builder::default();
        for part in parts {
            let codes: Vec<_> = part.names.iter().map(|name| builder.code(name)).collect();
            builder
                .codes
                .extend(part.codes.iter().map(|&code| *codes.get(code as usize).unwrap_or(&UNLABELLED)));
        }
        builder.finish(title)
    }
}

/// Sorts "cluster 2" before "cluster 10".
fn natural_key(name: &str) -> Vec<(u64, String)> {
    let name = name.to_lowercase();
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(String::from_utf8_lossy).map(|run| (run.parse().unwrap_or(u64::MAX), run.into_owned())).collect()
}

#[derive(Default)]
pub(super) struct Builder {
    known: HashMap<String, u32>,
    codes: Vec<u32>,
}

impl Builder {
    fn code(&mut self, text: &str) -> u32 {
        let next = self.known.len() as u32;
        match self.known.get(text) {
            _ if text.is_empty() => UNLABELLED,
            Some(&code) => code,
            None => *self.known.entry(text.to_owned()).or_insert(next),
        }
    }

    pub fn push(&mut self, text: &str) {
        let code = self.code(text);
        self.codes.push(code);
    }

    pub fn finish(self, title: &str) -> Labels {
        let mut names = vec![String::new(); self.known.len()];
        self.known.into_iter().for_each(|(name, code)| names[code as usize] = name);
        Labels { title: title.to_owned(), names, codes: self.codes }
    }
}
