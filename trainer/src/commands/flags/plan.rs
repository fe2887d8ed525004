//! The flags for windows and features, and for the device.

use super::{flags_for, values_for};
use crate::data::StatedUnit;
use crate::plan::{Cpu, Features, SignalOptions, Target};

#[derive(clap::Args)]
#[command(next_help_heading = "Windows and features")]
struct SignalFlags {
    /// The samples in a window [default: chosen from the rate]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    window: Option<u16>,
    /// The samples from one window's start to the next [default: half a window]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    hop: Option<u32>,
    /// What the network sees of a window
    #[arg(long, value_enum, default_value_t)]
    features: Features,
    /// The frequency bands of each channel [default: chosen from the window]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=2048))]
    bands: Option<u16>,
    /// Make each band a constant factor wider than the last, for detail at low frequencies
    #[arg(long)]
    log_bands: bool,
    /// The unit of the accelerations, which adds velocity: g, mg or m/s2, or such as ax,ay,az=g for
    /// some channels only [default: from the header]
    #[arg(long)]
    unit: Option<StatedUnit>,
}

flags_for!(SignalOptions from SignalFlags { window, hop, features, bands, log_bands, unit });

values_for!(Features {
    Auto: "auto" "Chosen from the data",
    Raw: "raw" "The samples themselves",
    Stats: "stats" "Level, RMS, peak and kurtosis",
    Spectrum: "spectrum" "The statistics and the energy in frequency bands",
    Mel: "mel" "Mel bands of several successive frames, for sound",
    Envelope: "envelope" "The statistics, the bands and the envelope's bands, for bearings",
});

#[derive(clap::Args)]
#[command(next_help_heading = "Device")]
struct TargetFlags {
    /// The most bytes for the model file, such as 2K [default: 16K for --kind auto]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    flash: Option<usize>,
    /// The most bytes of working memory, such as 4K
    #[arg(long, value_name = "SIZE", value_parser = size)]
    ram: Option<usize>,
    /// The CPU to pack weights for; the model runs on any, with the same results
    #[arg(long, value_enum, default_value_t)]
    cpu: Cpu,
}

flags_for!(Target from TargetFlags { flash, ram, cpu });

values_for!(Cpu {
    M0: "m0" "Cortex-M0 and M0+",
    M4: "m4" "Cortex-M4, M7 and M33, and RISC-V",
    M55: "m55" "Cortex-M55 and M85",
});

pub fn size(text: &str) -> Result<usize, &'static str> {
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
