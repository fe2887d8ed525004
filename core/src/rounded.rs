//! Numbers in text, without the code that printing an `f32` would link.

use core::fmt::{self, Display, Formatter};

/// A number with just enough decimals to resolve `tolerance`. Printing an `f32` itself would link
/// more code than the whole detector has.
pub struct Rounded {
    pub value: f32,
    pub tolerance: f32,
}

impl Display for Rounded {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (mut decimals, mut unit) = (0u8, 1);
        // Until the tolerance spans three of the last digit, or `unit` would overflow.
        while decimals < 9 && self.tolerance * (unit as f32) < 3.0 {
            (decimals, unit) = (decimals + 1, unit * 10);
        }
        let digits = (self.value * unit as f32 + 0.5) as u32;
        write!(f, "{}", digits.checked_div(unit).unwrap_or(0))?;
        match digits.checked_rem(unit) {
            // Formatting panics on a width that it cannot prove to be small.
            Some(fraction) if decimals > 0 => write!(f, ".{fraction:00$}", usize::from(decimals)),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn narrow_bands_get_more_decimals() {
        let shown = [(12.3, 4.0), (12.34, 0.4), (0.0504, 0.003)]
            .map(|(value, tolerance)| Rounded { value, tolerance }.to_string());
        assert_eq!(shown, ["12", "12.3", "0.050"]);
    }
}
