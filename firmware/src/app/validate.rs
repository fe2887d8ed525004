//! The checks that a model passes before it runs, in an update and at every boot.

use ed25519_compact::PublicKey;
use embedded_io::{Read, ReadReady, Write};
use misfit_core::link::{BATCH_COUNTS, Refusal, Signature};
use misfit_core::{Detector, Model};

use super::Device;
use super::sampler::Source;
use crate::{Board, Sensor};

/// The share of the time between windows that a new model may take. The rest is for reading the
/// sensor, which takes a fifth of an I2C bus's time at 1,344 Hz, and for the link.
pub const UPDATE_SHARE: f32 = 0.5;
/// The share for a stored model. It is larger, so that one which only just passed stays.
pub const BOOT_SHARE: f32 = 0.7;
/// The quickest of this many windows counts, since an interrupt may fall into any one.
const TRIAL_WINDOWS: usize = 3;

impl<B: Board, P: Read + ReadReady + Write, S: Sensor> Device<B, P, S> {
    /// The model, and the sensor that feeds it on a board that has any. `memory` is as large as
    /// the memory that it would run in.
    pub(super) fn check<'f>(
        &self,
        file: &'f [u8],
        memory: &mut [u8],
    ) -> Result<(Model<'f>, Option<Source>), Refusal> {
        let model = Model::parse(file)?;
        if model.ram_bytes() > memory.len() {
            return Err(Refusal::TooLittleRam { available: memory.len() as u32 });
        }
        let source = self.sampler.as_ref().map(|sampler| sampler.source_for(&model)).transpose()?;
        model.self_test(memory)?;
        Ok((model, source))
    }

    /// The same checks, and whether the model keeps up with its sensor in a `share` of the time.
    pub(super) fn try_out<'f>(
        &mut self,
        file: &'f [u8],
        memory: &mut [u8],
        share: f32,
    ) -> Result<Model<'f>, Refusal> {
        let (model, source) = self.check(file, memory)?;
        let (Some(source), Some(sampler)) = (source, &self.sampler) else { return Ok(model) };
        // The samples that come while a window is scored must also find room.
        let buffered = sampler.buffered_counts().map_or(usize::MAX, |it| it / source.channels);
        let available_us = (model.hop().min(buffered) as f32 * share * 1e6 / source.rate_hz) as u32;
        match time_a_window(&mut self.board, &model, &source, memory) {
            Some(needed_us) if needed_us > available_us => {
                Err(Refusal::TooSlow { needed_us, available_us })
            }
            _ => Ok(model),
        }
    }
}

/// The microseconds from one verdict to the next, on a board that can tell.
fn time_a_window(
    board: &mut impl Board,
    model: &Model,
    source: &Source,
    memory: &mut [u8],
) -> Option<u32> {
    let mut before = board.now_us()?;
    let mut detector = Detector::new(model, memory).ok()?;
    // A model that refuses counts takes its samples as invalid, and does the same work on them.
    _ = detector.set_range(source.range);
    // Readings that vary, since a frozen channel spares the search for a cause.
    let batch: [i32; BATCH_COUNTS] = core::array::from_fn(|index| (index * index % 7) as i32);
    let mut quickest = u64::MAX;
    for _ in 0..TRIAL_WINDOWS {
        let channels = &source.wiring.channels;
        while detector.push_wired(&mut &batch[..], source.channels, channels).is_none() {}
        // The samples that lie between two windows cost next to nothing, and may be very many.
        if model.hop() > model.window() {
            detector.restart();
        }
        board.feed_watchdog();
        let now = board.now_us()?;
        (quickest, before) = (quickest.min(now - before), now);
    }
    Some(quickest as u32)
}

/// Whether `key` has signed a model or an order.
pub fn authenticate(bytes: &[u8], key: [u8; 32], signature: Signature) -> Result<(), Refusal> {
    let signature = ed25519_compact::Signature::new(bytemuck::cast(signature));
    PublicKey::new(key).verify(bytes, &signature).map_err(|_| Refusal::BadSignature)
}
