//! What a column's name says about it.

/// The words of a name in lower case: "cellType_2" has "cell", "type" and "2".
pub fn words(name: &str) -> Vec<String> {
    let (mut words, mut previous) = (Vec::<String>::new(), ' ');
    for letter in name.chars() {
        let continues = previous.is_alphanumeric()
            && previous.is_numeric() == letter.is_numeric()
            && !(previous.is_lowercase() && letter.is_uppercase());
        if letter.is_alphanumeric() {
            match words.last_mut().filter(|_| continues) {
                Some(word) => word.extend(letter.to_lowercase()),
                None => words.push(letter.to_lowercase().collect()),
            }
        }
        previous = letter;
    }
    words
}

/// The form in which names are compared: letter case, spaces and most punctuation do not count.
pub fn key(name: &str) -> String {
    name.chars()
        .filter(|&letter| letter.is_alphanumeric() || letter == '+')
        .flat_map(char::to_lowercase)
        .collect()
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

pub fn has_word(name: &str, list: &str) -> bool {
    words(name).iter().any(|word| is_among(word, list))
}

/// Whether the column numbers or names the rows.
pub fn is_id(name: &str) -> bool {
    const WHOLE: &str = " index idx row rownames rowname rownumber rownum no nr cell cellid barcode name event \
        eventnumber cellnumber unnamed0 indexlevel0 level0 rowid";
    let last_is_id = words(name).last().is_some_and(|word| is_among(word, "id uuid barcode"));
    last_is_id || is_among(&key(name), WHOLE)
}

/// Whether the column sorts the rows into groups.
pub fn is_label(name: &str) -> bool {
    const WORDS: &str = "label labels class classes cluster clusters metacluster population celltype type \
        group target category species digit batch sample donor patient subject condition leiden louvain gate \
        annotation diagnosis outcome treatment replicate file phenograph flowsom unfamiliar";
    let words = words(name);
    let last =
        words.iter().rev().find(|word| !is_among(word, "id no number code") && word.parse::<u32>().is_err());
    last.is_some_and(|word| is_among(word, WORDS)) || is_among(&key(name), WORDS)
}

/// Whether the column is a coordinate of an earlier map.
pub fn is_map(name: &str) -> bool {
    let name = key(name);
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    is_among(stem, "mapx mapy")
        || ["umap", "tsne", "visne", "optsne", "bhsne", "fitsne", "trimap", "pacmap", "embedsom"]
            .iter()
            .any(|tool| stem.contains(tool))
}

/// The first few names, for a message.
pub fn list(names: &[impl AsRef<str>]) -> String {
    let shown: Vec<_> = names.iter().take(12).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        _ if names.is_empty() => "none".to_owned(),
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Gives each repeated name a number.
pub fn make_unique<'a>(names: impl IntoIterator<Item = &'a mut String>) {
    let mut seen = std::collections::HashMap::<String, usize>::new();
    for name in names {
        while let Some(count) = seen.get_mut(name) {
            *count += 1;
            *name = format!("{name} ({count})");
        }
        seen.insert(name.clone(), 1);
    }
}
