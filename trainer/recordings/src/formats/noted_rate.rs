//! A sample rate in a note beside the data, such as `Sample rate: 25.6 kHz` or `Delta_X 0.001`.

use crate::names::words;
use crate::time_unit::TimeUnit;

/// How the name of a rate ends, and that of an interval, without spaces.
const RATES: [&str; 8] = [
    "samplerate",
    "samplingrate",
    "samplefrequency",
    "samplingfrequency",
    "samplingfreq",
    "samplefreq",
    "scanrate",
    "samplespersecond",
];
const INTERVALS: [&str; 7] = [
    "sampleinterval",
    "samplinginterval",
    "sampleperiod",
    "samplingperiod",
    "timestep",
    "timeincrement",
    "deltax",
];
/// These count only as a whole name, since a flow rate is no sample rate.
const SHORT_RATES: [&str; 3] = ["fs", "sr", "odr"];
const SHORT_INTERVALS: [&str; 4] = ["dt", "increment", "xincrement", "interval"];

/// The first rate that `note` states, in hertz.
pub fn find(note: &str, decimal: u8) -> Option<f64> {
    let mut rest = note;
    loop {
        let (name, tail) = rest.split_at(rest.find(|c: char| c.is_ascii_digit())?);
        let is_in_number = |c: char| c.is_ascii_digit() || ".,eE+-".contains(c);
        let (number, tail) = tail.split_at(tail.find(|c| !is_in_number(c)).unwrap_or(tail.len()));
        let next = tail
            .split_whitespace()
            .next()
            .unwrap_or_default()
            .trim_matches(['(', ')', '[', ']', ',', ';']);
        // `25,600` that was split at its comma is not 25.
        let is_torn =
            next.len() == 3 && next != number && next.bytes().all(|it| it.is_ascii_digit());
        let hertz = value(number, decimal).and_then(|value| hertz(name, value, next));
        if let Some(hertz) =
            hertz.filter(|hertz| hertz.is_normal() && !is_torn && !name.ends_with('.'))
        {
            return Some(hertz);
        }
        rest = tail;
    }
}

fn value(number: &str, decimal: u8) -> Option<f64> {
    let number = number.trim_end_matches([',', '.']);
    let (whole, last) = number.rsplit_once(',').unwrap_or((number, ""));
    let has_thousands = decimal != b',' && last.len() == 3 && whole != "0";
    number.replace(',', if has_thousands { "" } else { "." }).parse().ok()
}

/// The rate that a setting gives, whose unit follows its value or ends its name.
fn hertz(name: &str, value: f64, next: &str) -> Option<f64> {
    let mut words =
        words(&name.rsplit([',', ';']).find(|it| it.contains(char::is_alphabetic))?.to_lowercase());
    let own_unit =
        words.pop_if(|word| per_second(word).is_some() || TimeUnit::spelled(word).is_some());
    let unit = own_unit.unwrap_or_else(|| next.to_lowercase());
    let name = words.concat();
    let is_among = |long: &[&str], short: &[&str]| {
        long.iter().any(|end| name.ends_with(end)) || short.contains(&name.as_str())
    };
    if is_among(&RATES, &SHORT_RATES) || is_among(&INTERVALS, &SHORT_INTERVALS) {
        match (per_second(&unit), TimeUnit::spelled(&unit)) {
            (Some(factor), _) => Some(value * factor),
            (_, Some(unit)) => Some(1.0 / (value * unit.seconds())),
            _ if is_among(&RATES, &SHORT_RATES) => Some(value),
            // A bare interval of 10 may be seconds or milliseconds.
            _ => (value < 1.0).then_some(1.0 / value),
        }
    } else {
        Some(value * per_second(&unit).filter(|_| name == "rate")?)
    }
}

fn per_second(unit: &str) -> Option<f64> {
    let prefix = ["hz", "sa/s", "s/s", "sps"].iter().find_map(|base| unit.strip_suffix(base))?;
    [("", 1.0), ("k", 1e3), ("m", 1e6), ("g", 1e9)].iter().find(|it| it.0 == prefix).map(|it| it.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rates_and_intervals_are_read_with_their_units() {
        for note in [
            "SampleRate 2000 Hz",
            "Gain: 4, sampling frequency = 2 kHz",
            "Sample rate (kHz) 2",
            "Sample Rate: 2,000 S/s",
            "fs=2e3",
            "rate: 2kHz",
            "Delta_X 0,000500 0,000500",
            "Sample Interval 0.5 ms",
            "Sampling period [us] 500",
        ] {
            assert_eq!(find(note, b'.').map(f64::round), Some(2000.0), "{note}");
        }
        for note in
            ["Baud rate 9600", "Flow rate 5 Hz", "Interval 10", "Sample rate 25 600", "fs 0"]
        {
            assert_eq!(find(note, b'.'), None, "{note}");
        }
    }
}
