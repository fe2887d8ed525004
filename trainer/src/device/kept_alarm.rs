//! The alarms that a board keeps in flash.

use anyhow::{Context, Result, bail, ensure};
use misfit_core::link::{AlarmPiece, AlarmRecord, Reply, Request, Samples, Seam, Settings};

use super::{Board, Recorder, board::MISMATCH, interrupted};

/// An alarm from a board's flash, with the window that raised it.
#[derive(Clone, Debug)]
pub struct KeptAlarm {
    /// Counts from 0 since the board's flash was last erased.
    pub number: u32,
    /// Whether it came after the board's last reset.
    pub since_reset: bool,
    /// What the board noted.
    pub record: AlarmRecord,
    /// The window, channels interleaved. It is empty if the board had none to keep.
    pub counts: Vec<i32>,
    /// Both as they lie in flash.
    pub bytes: Vec<u8>,
}

impl Board {
    /// The alarms in flash, the oldest first.
    pub fn kept_alarms(&mut self) -> Result<Vec<KeptAlarm>> {
        let (mut alarms, mut next) = (Vec::new(), Some(0));
        while let Some(number) = next
            && let Some(alarm) = self.kept_alarm(number)?
        {
            ensure!(!interrupted(), "interrupted");
            next = alarm.number.checked_add(1);
            alarms.push(alarm);
        }
        Ok(alarms)
    }

    /// The oldest one whose number is at least this.
    fn kept_alarm(&mut self, mut number: u32) -> Result<Option<KeptAlarm>> {
        'alarms: while let Some(first) = self.alarm_piece(number, 0)? {
            let mut bytes = first.bytes.to_vec();
            while bytes.len() < first.len as usize {
                match self.alarm_piece(first.number, bytes.len() as u32)? {
                    Some(piece) if !piece.bytes.is_empty() => bytes.extend(piece.bytes),
                    // A new alarm has taken its place meanwhile.
                    _ => {
                        number = first.number.saturating_add(1);
                        continue 'alarms;
                    }
                }
            }
            let (record, window): (AlarmRecord, _) = postcard::take_from_bytes(&bytes)
                .context("the board has an alarm that this misfit cannot read; update misfit")?;
            let counts = if record.tail.is_16_bit() {
                window.as_chunks().0.iter().map(|&it| i16::from_le_bytes(it).into()).collect()
            } else {
                window.as_chunks().0.iter().map(|&it| i32::from_le_bytes(it)).collect()
            };
            let AlarmPiece { number, since_reset, .. } = first;
            return Ok(Some(KeptAlarm { number, since_reset, record, counts, bytes }));
        }
        Ok(None)
    }

    fn alarm_piece(&mut self, number: u32, offset: u32) -> Result<Option<AlarmPiece>> {
        let Reply::AlarmPiece(piece) = self.request(&Request::ReadAlarm { number, offset })? else {
            bail!(MISMATCH)
        };
        Ok(piece)
    }
}

impl KeptAlarm {
    /// The window as `misfit capture` would have written it.
    pub fn to_csv(&self) -> Result<Vec<u8>> {
        let (mut text, sensor) = (Vec::new(), &self.record.sensor);
        let mut recorder = Recorder::new(&mut text, sensor, Settings::default())?;
        for (sample, first) in self.counts.chunks(sensor.channels.len().max(1)).zip(0..) {
            let counts = sample.iter().copied().collect();
            recorder.write(&Samples { first, at_ms: 0, seam: Seam::None, counts }, u64::MAX)?;
        }
        Ok(text)
    }
}
