//! What watching a machine adds to a front end: velocity, the envelope, and windows that fit a burst.

use misfit_core::internals::features::{Block, Envelope, MAX_FRAME, MIN_FRAME, Spacing, Velocity};

use super::Chooser;
use crate::data::Unit;
use crate::plan::options::Features;

/// A window that lasts this long holds two cycles of the lowest frequency that velocity covers.
const VELOCITY_SECONDS: f32 = 2.0 / Velocity::BAND_HZ[0];
/// Housings ring at 2 kHz and up, so a lower rate has no envelope worth taking.
pub const ENVELOPE_LEAST_HZ: f32 = 4000.0;
/// The envelope is sampled at between this rate and twice it. Bearings on shafts of up to 3,000 rpm
/// knock at less than half of that.
const ENVELOPE_HZ: f32 = 1000.0;
/// The envelope's bands, and the bins that each needs at least to be steady.
const ENVELOPE_BANDS: u16 = 16;
const BINS_PER_BAND: u16 = 4;
const LONGEST_ENVELOPE_FRAME: u16 = 2 * BINS_PER_BAND * ENVELOPE_BANDS;

/// An [`Envelope`] that owns its edges.
pub struct EnvelopeBands {
    run_log2: u8,
    frame: u16,
    edges: Vec<u8>,
}

impl EnvelopeBands {
    pub fn block(&self) -> Block<'_> {
        Block::Envelope(Envelope { run_log2: self.run_log2, frame: self.frame, edges: &self.edges })
    }
}

impl Chooser<'_> {
    /// The unit of the accelerations, unless the features are the samples themselves.
    fn unit(&self) -> Option<Unit> {
        let has_velocity = self.options.features != Features::Raw;
        self.options.unit_of(&self.dataset.layout).filter(|_| has_velocity)
    }

    /// The `usual` window, or as much longer a one as velocity needs.
    pub(super) fn lengthened_for_velocity(&self, usual: u16) -> u16 {
        let rate_hz = self.unit().and(self.dataset.layout.rate_hz).unwrap_or(0.0);
        usual.max(((VELOCITY_SECONDS * rate_hz) as u16).min(MAX_FRAME).next_power_of_two())
    }

    pub(super) fn velocity(&self, window: u16) -> Option<Block<'static>> {
        let (rate_hz, unit) = (self.dataset.layout.rate_hz?, self.unit()?);
        Velocity::new(window, rate_hz, unit.mm_per_s2()).map(Block::Velocity)
    }

    /// The envelope's bands, if they were asked for, or if bursts or a unit show that a fast signal is
    /// a machine's vibration. Each of the `halvings` leaves half as many.
    pub(super) fn envelope(&self, window: u16, halvings: u32) -> Option<EnvelopeBands> {
        let is_wanted = match self.options.features {
            Features::Envelope => true,
            Features::Auto => halvings == 0 && (self.dataset.is_bursts || self.unit().is_some()),
            _ => false,
        };
        let rate_hz = self.dataset.layout.rate_hz.filter(|&hz| hz >= ENVELOPE_LEAST_HZ)?;
        let run_log2 = ((rate_hz / ENVELOPE_HZ).log2() as u8).min(Envelope::MAX_RUN_LOG2);
        let frame = (window >> run_log2).min(LONGEST_ENVELOPE_FRAME);
        let bands = (frame.next_power_of_two() / 2 / BINS_PER_BAND) >> halvings;
        (is_wanted && frame >= MIN_FRAME).then(|| EnvelopeBands {
            run_log2,
            frame,
            edges: Spacing::Linear.edges(frame, bands.max(2)).collect(),
        })
    }

    /// The rows that nearly every burst has, if the data comes in bursts.
    pub(super) fn burst_len(&self) -> Option<u16> {
        self.dataset.is_bursts.then(|| self.dataset.short_stretch().try_into().ok())?
    }

    /// The hop of at most half a `window` at which the last window ends with the burst.
    pub(super) fn hop_in_burst(&self, window: u16) -> Option<u16> {
        let spare = self.burst_len()?.checked_sub(window).filter(|&spare| spare >= window / 2)?;
        spare.checked_div(spare.div_ceil(window.div_ceil(2)))
    }
}
