//! A limit that the caller states, as a plant takes it from a standard or a data sheet.

use std::str::FromStr;

/// What `--limit NAME=WARNING,DANGER` states.
#[derive(Clone, Debug, PartialEq)]
pub struct AbsoluteLimit {
    /// A feature such as `x RMS`; that feature of every channel, such as `velocity`; or a channel,
    /// which stands for its reading or its level.
    pub name: String,
    /// The warning and the danger, in the feature's own unit. They are lower limits if the danger
    /// is the lower. None takes a limit away.
    pub levels: Option<[f64; 2]>,
}

impl FromStr for AbsoluteLimit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str =
            "expected NAME=WARNING,DANGER, such as velocity=2.8,4.5, or NAME=none";
        let (name, levels) = text.rsplit_once('=').ok_or(EXPECTED)?;
        let number = |text: &str| text.trim().parse().ok().filter(|it: &f64| it.is_finite());
        let levels = match Vec::from_iter(levels.split(',').map(number))[..] {
            _ if levels.trim() == "none" => None,
            [Some(warning), Some(danger)] => Some([warning, danger]),
            _ => return Err(EXPECTED),
        };
        Ok(Self { name: name.trim().into(), levels })
    }
}
