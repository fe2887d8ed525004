//! What a board has learned, in two slots: `record = preface, baseline`.
//!
//! A new model erases nothing here. It takes the newest baseline that fits it, so a lesson outlives
//! an update that leaves its features alone, and comes back if its own model does.

use core::mem;

use misfit_core::link::{Preface, Refusal};

use super::{Slot, SlotWriter};

/// The slots, as one model sees them.
pub struct Baselines<'a, F> {
    slots: &'a mut [F; 2],
    own: Own,
    preface: Preface,
}

/// Which record is the model's.
#[derive(Clone, Copy, PartialEq)]
enum Own {
    Neither,
    Newer,
    Older,
}

impl<'a, F: Slot> Baselines<'a, F> {
    /// Offers each baseline to `restore`, the newest first, until it takes one.
    pub fn open(slots: &'a mut [F; 2], mut restore: impl FnMut(&[u8]) -> bool) -> Self {
        let (mut newest, mut own) = (None, Own::Newer);
        let (record, _) = super::open(slots, |record| {
            let (preface, baseline) = Preface::split(record);
            own = if newest.is_none() { Own::Newer } else { Own::Older };
            newest.get_or_insert(preface);
            // An empty one says that the user had the board forget, which holds for any model.
            baseline.is_empty() || restore(baseline)
        });
        let rate_hz = record.and_then(|record| Preface::split(record).0.rate_hz);
        let own = if record.is_some() { own } else { Own::Neither };
        Self { slots, own, preface: Preface { rate_hz, ..newest.unwrap_or_default() } }
    }

    /// The lesson's rate, and the board's count of orders.
    pub fn preface(&self) -> Preface {
        self.preface
    }

    /// The model's baseline, which is empty if it has none.
    pub fn stored(&mut self) -> &[u8] {
        self.own_and_spare().0
    }

    /// Replaces the model's baseline.
    pub fn save(&mut self, baseline: &[u8], rate_hz: Option<f32>) -> Result<(), Refusal> {
        self.write(Preface { rate_hz, ..self.preface }, Some(baseline))
    }

    /// Counts a signed order, so that its signature is never good again.
    pub fn count_order(&mut self) -> Result<(), Refusal> {
        self.write(Preface { orders: self.preface.orders.wrapping_add(1), ..self.preface }, None)
    }

    /// Without a new `baseline`, it copies the stored one.
    fn write(&mut self, preface: Preface, baseline: Option<&[u8]>) -> Result<(), Refusal> {
        let (stored, mut spare) = self.own_and_spare();
        let parts = [&preface.emit(), baseline.unwrap_or(stored)];
        let len = parts[0].len() + parts[1].len();
        let written = spare.write_whole(len, |append| parts.into_iter().for_each(append));
        if written.is_ok() {
            (self.own, self.preface) = (Own::Newer, preface);
        } else if self.own == Own::Older && super::records(self.slots).count() == 1 {
            // The attempt has erased the newer record.
            self.own = Own::Newer;
        }
        written
    }

    fn own_and_spare(&mut self) -> (&[u8], SlotWriter<'_, F>) {
        let mut passes_newer = self.own == Own::Older;
        let (record, spare) = super::open(self.slots, |_| !mem::take(&mut passes_newer));
        let record = record.filter(|_| self.own != Own::Neither).unwrap_or_default();
        (Preface::split(record).1, spare)
    }
}
