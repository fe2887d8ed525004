//! How far a sensor's sample rate may be from what is expected.

use crate::Model;

/// Whether samples at `rate_hz` can stand for samples at `expected_hz`: within 5 %. A rate that is
/// further off moves the spectrum into other bands than the model knows.
pub fn rates_agree(rate_hz: f32, expected_hz: f32) -> bool {
    is_within(0.05, rate_hz, expected_hz)
}

/// Whether a sound sensor that is set to `nominal_hz` may run at `rate_hz`: within 15 %. Most are
/// paced by an RC oscillator, whose accuracy their data sheets do not state.
pub fn is_near_nominal(rate_hz: f32, nominal_hz: f32) -> bool {
    is_within(0.15, rate_hz, nominal_hz)
}

/// The rate to state for samples that were timed at `measured_hz`. It is the nominal one if the two
/// differ by no more than the 1 % error of that timing, or by more than a sound sensor can.
pub fn true_rate(measured_hz: f32, nominal_hz: f32) -> f32 {
    let is_told_apart = !is_within(0.01, measured_hz, nominal_hz);
    if is_told_apart && is_near_nominal(measured_hz, nominal_hz) { measured_hz } else { nominal_hz }
}

impl Model<'_> {
    /// This model for a sensor that was timed at `measured_hz`, so that its bands have their true names.
    pub fn at_rate(&self, measured_hz: f32) -> Self {
        let mut model = self.clone();
        model.contents.sampling.rate_hz =
            self.rate_hz().map(|own_hz| true_rate(measured_hz, own_hz));
        model
    }
}

fn is_within(share: f32, rate_hz: f32, expected_hz: f32) -> bool {
    (rate_hz - expected_hz).abs() <= expected_hz * share
}
