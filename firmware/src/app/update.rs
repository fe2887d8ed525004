//! Replacing the model: the next one goes into the spare slot while this one runs.

use embedded_io::{Read, ReadReady, Write};
use misfit_core::link::{Refusal, Signature, split_model};

use super::App;
use super::validate::UPDATE_SHARE;
use crate::store::SlotWriter;
use crate::{Board, Sensor, Slot};

/// The two slots for models.
pub struct Update<'a, F> {
    /// The record of the running model, which is empty if none runs.
    pub in_use: &'a [u8],
    spare: SlotWriter<'a, F>,
    /// The latest time at which a model in flash was signed.
    pub signed_at_ms: u64,
    refused: Option<RefusedCommit>,
    /// The spare slot holds a newer model.
    pub is_sealed: bool,
}

/// A commit of the present transfer that was refused.
#[derive(Clone, Copy)]
struct RefusedCommit {
    id: u32,
    signature: Option<Signature>,
    why: Refusal,
}

impl<'a, F> Update<'a, F> {
    pub fn new(in_use: &'a [u8], spare: SlotWriter<'a, F>, signed_at_ms: u64) -> Self {
        Self { in_use, spare, signed_at_ms, refused: None, is_sealed: false }
    }
}

impl<B: Board, P: Read + ReadReady + Write, S: Sensor, F: Slot> App<'_, B, P, S, F> {
    pub(super) fn begin(&mut self, len: u32) -> Result<(), Refusal> {
        self.update.refused = None;
        match self.update.spare.begin(len as usize) {
            Err(why @ Refusal::TooLarge { .. }) => Err(self.device.refuse(why)),
            result => self.device.after_flash_use(result),
        }
    }

    pub(super) fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Refusal> {
        self.device.after_flash_use(self.update.spare.write(offset as usize, bytes))
    }

    #[inline(never)] // See `App::poll`.
    pub(super) fn commit(&mut self, id: u32, signature: Option<Signature>) -> Result<(), Refusal> {
        // The checks can outlast the host's patience, and its repeats must not run them again.
        if let Some(it) = self.update.refused.filter(|it| (it.id, it.signature) == (id, signature))
        {
            return Err(it.why);
        }
        if self.update.spare.received().is_err() {
            // The host repeats a commit whose reply was lost.
            let done = self.running.as_ref().is_ok_and(|running| running.model.id() == id);
            return if done { Ok(()) } else { Err(Refusal::OutOfStep) };
        }
        let checked = self.is_new(id, signature).map_err(|why| self.device.refuse(why));
        self.update.refused = checked.err().map(|why| RefusedCommit { id, signature, why });
        let is_new = checked == Ok(true);
        let sealed = if is_new { self.update.spare.seal() } else { checked.map(drop) };
        self.device.after_flash_use(sealed)?;
        self.update.is_sealed = is_new;
        Ok(())
    }

    /// Checks the transferred model, and tells whether it is another than the running one.
    fn is_new(&mut self, id: u32, signature: Option<Signature>) -> Result<bool, Refusal> {
        self.release_scratch();
        let (record, key) = (self.update.spare.received()?, self.device.board.key());
        // This comes first, so that a stranger's file never reaches the parser.
        if key.is_some() {
            self.device.authenticate(record, signature.ok_or(Refusal::Unsigned)?)?;
        }
        // Starting it afresh would clear its alarm, for anyone who repeats what they have overheard.
        if record == self.update.in_use && self.running.is_ok() {
            return Ok(false);
        }
        let ((file, signed_at_ms), newest_ms) = (split_model(record), self.update.signed_at_ms);
        // A model may be as old as the newest if none runs, or if no signature states a time.
        let may_tie = self.running.is_err() || newest_ms == 0;
        if key.is_some() && (signed_at_ms < newest_ms || (signed_at_ms == newest_ms && !may_tie)) {
            return Err(Refusal::Superseded);
        }
        let found = self.device.try_out(file, self.scratch, UPDATE_SHARE)?;
        if found == id { Ok(true) } else { Err(Refusal::Damaged) }
    }
}
