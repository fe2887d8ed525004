//! Column names, as people variously spell them.

/// A name without its case, spacing and punctuation.
pub fn plain(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The lower-case words of a name: `timeMs`, `time_ms` and `Time (ms)` give the same two.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for letter in name.chars() {
        if letter.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        // A letter lost to a legacy encoding still belongs to its word: `µs` is not `s`.
        let belongs = letter.is_alphanumeric() || letter == char::REPLACEMENT_CHARACTER;
        spaced.push(if belongs { letter } else { ' ' });
        previous = letter;
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}
