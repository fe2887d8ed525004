//! The host's orders, and their signatures.

use embedded_io::{Read, ReadReady, Write};
use misfit_core::link::{Challenge, Order, Refusal, Signature};

use super::App;
use super::lessons::{Kind, Teacher};
use crate::{Board, Sensor, Slot};

/// The latest signed order, for a host that repeats it because the reply was lost.
#[derive(Clone, Copy)]
pub struct Obeyed {
    /// The first half of its signature, which no other order shares.
    mark: [u8; 32],
    result: Result<(), Refusal>,
}

impl<B: Board, P: Read + ReadReady + Write, S: Sensor, F: Slot> App<'_, B, P, S, F> {
    /// What the next order must be signed for.
    pub(super) fn challenge(&self) -> Challenge {
        let orders = self.running.as_ref().map_or(0, |running| running.baselines.preface().orders);
        Challenge { chip: self.device.board.chip_id(), orders }
    }

    #[inline(never)] // See `App::poll`.
    pub(super) fn obey(
        &mut self,
        order: Order,
        signature: Option<Signature>,
    ) -> Result<(), Refusal> {
        if self.device.board.key().is_none() {
            return self.carry_out(order);
        }
        let signature @ [mark, _] = signature.ok_or(Refusal::Unsigned)?;
        if let Some(obeyed) = self.last_order.filter(|obeyed| obeyed.mark == mark) {
            return obeyed.result;
        }
        let asked_at_ms = self.device.board.now_ms();
        // The count is in flash before the order has any effect, so no reset lets it be replayed.
        let counted = self
            .device
            .authenticate(&order.to_sign(self.challenge()), signature)
            .and_then(|()| self.running()?.baselines.count_order());
        self.device.after_flash_use(counted)?;
        self.device.link.renew(asked_at_ms, self.device.board.now_ms());
        let result = self.carry_out(order);
        self.last_order = Some(Obeyed { mark, result });
        result
    }

    fn carry_out(&mut self, order: Order) -> Result<(), Refusal> {
        match order {
            Order::Learn { windows, force } => {
                self.running()?.begin_lesson(Kind::Learn(windows), Teacher::Host, force)
            }
            Order::Relearn { windows, force } => {
                self.running()?.begin_lesson(Kind::Relearn(windows), Teacher::Host, force)
            }
            Order::Keep => self.keep_lesson(),
            Order::Forget => self.forget(),
            Order::Listen(topic) => self.listen(topic),
            Order::Acknowledge => {
                let now_ms = self.device.board.now_ms();
                self.running().map(|running| running.acknowledge(now_ms))
            }
            _ => Err(Refusal::Unsupported),
        }
    }
}
