//! Quantities as people say them.

pub use misfit_recordings::{count, list};

/// Three significant digits, without an exponent or trailing zeros.
pub fn number(value: f64) -> String {
    if value == 0.0 || !value.is_finite() {
        return value.to_string();
    }
    let decimals = (2 - value.abs().log10().floor() as i32).max(0) as usize;
    let text = format!("{value:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').to_owned() }
}

/// One significant digit, for an estimate that has no more.
pub fn rough(value: f64) -> String {
    number(format!("{value:.0e}").parse().unwrap_or(value))
}

/// `0.015` as `1.5 %`.
pub fn percent(share: f64) -> String {
    format!("{} %", number(100.0 * share))
}

/// Seconds in the largest unit of which there are at least two.
pub fn duration(seconds: f64) -> String {
    in_time_units(seconds, number)
}

/// The same for an estimate.
pub fn rough_duration(seconds: f64) -> String {
    in_time_units(seconds, rough)
}

fn in_time_units(seconds: f64, number: fn(f64) -> String) -> String {
    let units = [(86_400.0, "days"), (3600.0, "hours"), (60.0, "minutes")];
    let (size, unit) =
        units.into_iter().find(|(size, _)| seconds >= 2.0 * size).unwrap_or((1.0, "s"));
    format!("{} {unit}", number(seconds / size))
}

/// The time so many `seconds_ago` by the PC's clock, as in `2024-03-01T08:10:00.250Z`.
pub fn timestamp(seconds_ago: f64) -> String {
    let (now, ago) = (jiff::Timestamp::now(), jiff::SignedDuration::from_secs_f64(seconds_ago));
    format!("{:.3}", now.checked_sub(ago).unwrap_or(now))
}

/// A text in which each letter that is not safe is a `mark` and two digits for each of its bytes.
pub fn escaped(text: &str, mark: char, is_safe: impl Fn(char) -> bool) -> String {
    let spelled = |letter: char| match is_safe(letter) {
        true => letter.to_string(),
        false => letter.to_string().bytes().map(|byte| format!("{mark}{byte:02X}")).collect(),
    };
    text.chars().map(spelled).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_keep_three_digits() {
        assert_eq!(
            [0.0, 0.012345, 2.5, 100.0, 12345.6].map(number),
            ["0", "0.0123", "2.5", "100", "12346"]
        );
        assert_eq!([1.28, 119.0, 9000.0].map(duration), ["1.28 s", "119 s", "2.5 hours"]);
        assert_eq!([0.0349, 1.5001, 864.0].map(rough), ["0.03", "2", "900"]);
        assert_eq!(percent(0.015), "1.5 %");
    }
}
