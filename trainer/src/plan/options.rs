//! What the caller may settle about the windows, the features and the device.

use misfit_core::internals::network::Layout;

use crate::data::{self, Accelerations, StatedUnit, Unit};

/// How a signal becomes features.
#[derive(Clone, Debug, Default)]
pub struct SignalOptions {
    /// The samples in a window; by default chosen from the rate.
    pub window: Option<u16>,
    /// The samples from one window's start to the next; by default half a window.
    pub hop: Option<u32>,
    /// What the network sees of a window.
    pub features: Features,
    /// The frequency bands of each channel; by default chosen from the window.
    pub bands: Option<u16>,
    /// Make each band a constant factor wider than the last, for detail at low frequencies.
    pub log_bands: bool,
    /// The accelerations and their unit; by default what the first file states.
    pub unit: Option<StatedUnit>,
}

impl SignalOptions {
    /// Whether anything is settled about the windows or their features.
    pub fn is_stated(&self) -> bool {
        let Self { window, hop, features, bands, log_bands, unit: _ } = *self;
        window.or(bands).is_some() || hop.is_some() || features != Features::Auto || log_bands
    }

    /// The unit of the accelerations in data with this layout, if it has any.
    pub fn unit_of(&self, layout: &data::Layout) -> Option<Unit> {
        Some(Accelerations::of(layout, self.unit.as_ref()).ok()??.unit)
    }
}

/// What the network sees of a window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Features {
    /// Chosen from the data.
    #[default]
    Auto,
    /// The samples themselves.
    Raw,
    /// Level, RMS, peak and kurtosis.
    Stats,
    /// The statistics and the energy in frequency bands.
    Spectrum,
    /// Mel bands of several successive frames, for sound.
    Mel,
    /// The statistics, the bands and the bands of the envelope, for bearings.
    Envelope,
}

/// The device that the model must suit.
#[derive(Clone, Debug, Default)]
pub struct Target {
    /// The most bytes for the model file.
    pub flash: Option<usize>,
    /// The most bytes of working memory.
    pub ram: Option<usize>,
    /// The CPU to pack weights for; the model runs on any, with the same results.
    pub cpu: Cpu,
}

/// The CPU that weights are packed for. Any CPU runs any packing, with the same results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cpu {
    /// Cortex-M0 and M0+.
    M0,
    /// Cortex-M4, M7 and M33.
    #[default]
    M4,
    /// Cortex-M55 and M85.
    M55,
}

impl Cpu {
    /// The order in which its kernel reads the weights of a layer with 16-bit inputs.
    pub(crate) fn layout(self) -> Layout {
        match self {
            Self::M0 => Layout::Thumb1,
            Self::M4 => Layout::Dsp,
            Self::M55 => Layout::Helium,
        }
    }
}
