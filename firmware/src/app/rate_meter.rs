//! Measures a sensor's true rate against the board's clock.

/// A batch is read up to 30 ms after its last sample, which over this time is an error of 1 %.
const SPAN_MS: u64 = 3000;

#[derive(Default)]
pub struct RateMeter {
    /// The clock and the index of the next sample, when the present span began.
    start: Option<(u64, u64)>,
    /// Over the last whole span.
    pub measured_hz: Option<f32>,
}

impl RateMeter {
    /// Starts a new span, since the samples in a break were not counted.
    pub fn interrupt(&mut self) {
        self.start = None;
    }

    /// Notes that every sample before `next_index` has been read, and no more are waiting.
    pub fn note(&mut self, now_ms: u64, next_index: u64) {
        let (start_ms, start_index) = *self.start.get_or_insert((now_ms, next_index));
        if now_ms - start_ms >= SPAN_MS {
            let (samples, ms) = ((next_index - start_index) as u32, (now_ms - start_ms) as u32);
            self.measured_hz = Some(samples as f32 * 1000.0 / ms as f32);
            self.start = Some((now_ms, next_index));
        }
    }
}
