//! The flags of `train` that are not about reading files, the network or the alarm.

use clap::ValueEnum;

use crate::quantize::Cpu;
use crate::{calibrate, fit};

/// Everything that decides what model a body of data gives.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(id = "train-options")]
pub struct Options {
    /// Windows and features.
    #[command(flatten)]
    pub signal: SignalOptions,
    /// The autoencoder.
    #[command(flatten)]
    pub network: fit::Options,
    /// The threshold and the alarm.
    #[command(flatten)]
    pub alarm: calibrate::Options,
    /// The device.
    #[command(flatten)]
    pub target: Target,
}

/// How a signal becomes features.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Windows and features")]
pub struct SignalOptions {
    /// The samples in a window [default: chosen from the rate]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pub window: Option<u16>,
    /// The samples from one window's start to the next [default: half a window]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub hop: Option<u32>,
    /// What the network sees of a window
    #[arg(long, value_enum, default_value_t)]
    pub features: Features,
    /// The frequency bands of each channel [default: chosen from the window]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=2048))]
    pub bands: Option<u16>,
    /// Make each band a constant factor wider than the last, for detail at low frequencies
    #[arg(long)]
    pub log_bands: bool,
}

/// What the network sees of a window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Features {
    /// Chosen from the data
    #[default]
    Auto,
    /// The samples themselves
    Raw,
    /// Level, RMS, peak and kurtosis
    Stats,
    /// The statistics and the energy in frequency bands
    Spectrum,
    /// Mel bands of several successive frames, for sound
    Mel,
}

/// The device that the model must suit.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Device")]
pub struct Target {
    /// The most bytes for the model file, such as 2K [default: 16K for --kind auto]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub flash: Option<usize>,
    /// The most bytes of working memory, such as 4K
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub ram: Option<usize>,
    /// The CPU to pack weights for; the model runs on any, with the same results
    #[arg(long, value_enum, default_value_t)]
    pub cpu: Cpu,
}

fn size(text: &str) -> Result<usize, &'static str> {
    let text = text.to_ascii_uppercase();
    let (digits, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = match unit {
        "" | "B" => Some(1.0),
        "K" | "KB" | "KIB" => Some(1024.0),
        "M" | "MB" | "MIB" => Some(1024.0 * 1024.0),
        _ => None,
    };
    let bytes = digits.trim().parse::<f64>().ok().zip(unit).map(|(count, unit)| count * unit);
    let bytes = bytes.filter(|&bytes| bytes >= 1.0);
    bytes.map(|bytes| bytes as usize).ok_or("expected a size such as 900, 16K or 1.5M")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_as_people_write_them() {
        let sizes = ["900", "2K", "16kb", "1.5 MiB"].map(|text| size(text).unwrap());
        assert_eq!(sizes, [900, 2048, 16_384, 1_572_864]);
        assert!(["", "K", "-1", "0", "4G", "nan"].iter().all(|text| size(text).is_err()));
    }
}
