//! The checks that a model passes before it runs, in an update and at every boot.

use core::mem::MaybeUninit;

use embedded_io::{Read, ReadReady, Write};
use misfit_core::link::{BATCH_COUNTS, Refusal, Signature, split_model};
use misfit_core::{Detector, Model};

use super::Device;
use super::{sampler::Source, update::Update};
use crate::{Board, Sensor, Slot, store};

/// The share of the time between windows that a new model may take. The rest is for reading the
/// sensor, which takes a fifth of an I2C bus's time at 1,344 Hz, and for the link.
pub const UPDATE_SHARE: f32 = 0.5;
/// The share for a stored model. It is larger, so that one which only just passed stays.
const BOOT_SHARE: f32 = 0.7;
/// The quickest of this many windows counts, since an interrupt may fall into any one.
const TRIAL_WINDOWS: usize = 3;

/// A model, and the sensor that feeds it on a board that has any.
pub type Checked<'f> = Result<(&'f Model<'f>, Option<Source>), Refusal>;

impl<B: Board, P: Read + ReadReady + Write, S: Sensor> Device<B, P, S> {
    /// The newest model in flash that passes its checks, or else the built-in one.
    #[inline(never)] // Its stack is free again before the model runs.
    pub(super) fn choose_model<'f, F: Slot>(
        &mut self,
        slots: &'f mut [F; 2],
        place: &'f mut MaybeUninit<Model<'f>>,
        memory: &mut [u8],
    ) -> (Checked<'f>, Update<'f, F>) {
        let (mut refusal, built_in) = (Refusal::NoModel, self.board.built_in_model());
        let signed_at_ms = store::records(slots).map(|record| split_model(record).1).max();
        let mut passes = |record: &[u8]| {
            let tried = self.try_out(split_model(record).0, memory, BOOT_SHARE);
            tried.map_err(|why| refusal = self.refuse(why)).is_ok()
        };
        let (record, spare) = store::open(slots, &mut passes);
        let record = record.or_else(|| built_in.filter(|file| passes(file)));
        // `open` only lends a file to its closure, so the one that it chose is checked once more
        // to get a model that outlives the call.
        let model =
            record.ok_or(refusal).and_then(|it| self.check(place, split_model(it).0, memory));
        (model, Update::new(record.unwrap_or_default(), spare, signed_at_ms.unwrap_or(0)))
    }

    /// Fails unless the board's key has signed a model or an order.
    pub(super) fn authenticate(&self, bytes: &[u8], signature: Signature) -> Result<(), Refusal> {
        let is_signed = |key| self.board.is_signed(bytes, key, bytemuck::cast(signature));
        self.board.key().is_some_and(is_signed).then_some(()).ok_or(Refusal::BadSignature)
    }

    /// `memory` is as large as the memory that the model would run in.
    #[inline(never)] // See `App::poll`.
    fn check<'f>(
        &self,
        place: &'f mut MaybeUninit<Model<'f>>,
        file: &'f [u8],
        memory: &mut [u8],
    ) -> Checked<'f> {
        let model = parse(place, file)?;
        // Only a host marks events, so on a sensor such a model would watch in silence for ever.
        if model.needs_marked_events() && self.sampler.is_some() {
            return Err(Refusal::Incompatible);
        }
        if model.ram_bytes() > memory.len() {
            return Err(Refusal::TooLittleRam { available: memory.len() as u32 });
        }
        let source = self.sampler.as_ref().map(|sampler| sampler.source_for(model)).transpose()?;
        self_test(model, memory)?;
        Ok((model, source))
    }

    /// The same checks, and whether the model keeps up with its sensor in a `share` of the time.
    /// Gives its id.
    #[inline(never)] // See `App::poll`.
    pub(super) fn try_out(
        &mut self,
        file: &[u8],
        memory: &mut [u8],
        share: f32,
    ) -> Result<u32, Refusal> {
        let mut place = MaybeUninit::uninit();
        let (model, source) = self.check(&mut place, file, memory)?;
        let (Some(source), Some(sampler)) = (source, &self.sampler) else { return Ok(model.id()) };
        // The samples that come while a window is scored must also find room.
        let buffered = sampler.buffered_counts().map_or(usize::MAX, |it| it / source.channels);
        let available_us = (model.hop().min(buffered) as f32 * share * 1e6 / source.rate_hz) as u32;
        match time_a_window(&mut self.board, model, &source, memory) {
            Some(needed_us) if needed_us > available_us => {
                Err(Refusal::TooSlow { needed_us, available_us })
            }
            _ => Ok(model.id()),
        }
    }
}

#[inline(never)] // See `App::poll`.
fn parse<'f>(
    place: &'f mut MaybeUninit<Model<'f>>,
    file: &'f [u8],
) -> Result<&'f Model<'f>, Refusal> {
    Ok(Model::parse_in(place, file)?)
}

#[inline(never)] // See `App::poll`.
fn self_test(model: &Model, memory: &mut [u8]) -> Result<(), Refusal> {
    Ok(model.self_test(memory)?)
}

/// The microseconds from one verdict to the next, on a board that can tell.
#[inline(never)] // See `App::poll`.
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
        // These readings need not make an event, so one is told.
        detector.start_event();
        while detector.push_wired(&mut &batch[..], source.channels, channels).is_none()
            && detector.end_event().is_none()
        {}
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
