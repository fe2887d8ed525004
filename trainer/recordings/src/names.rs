//! Column names and units, as people variously spell them.

/// Common in a row of units, rare as column names.
const UNITS: &str = "s ms us sec second seconds g mg ms2 mms rads degs dps deg hz rpm bar mbar pa hpa \
    kpa psi degc degf mv volt volts ma amp kw kwh nm kg mm um ppm lux db ut counts lmin m3h ts rn";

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

/// Whether a `list` of words with spaces between them has this one.
pub fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

pub fn is_unit(field: &str) -> bool {
    field.starts_with(['(', '[', '°', '%', 'µ'])
        || ["V", "A", "W", "N", "K", "C", "F", "m/s"].contains(&field)
        || is_among(UNITS, &plain(field).replace('²', "2"))
}
