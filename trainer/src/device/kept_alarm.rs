//! The alarms that a board keeps in flash.

use anyhow::{Context, Result, bail};
use misfit_core::link::{Evidence, EvidencePiece, Reply, Request, Samples, Seam, Settings};

use super::{Board, Recorder, board::MISMATCH};

/// An alarm from a board's flash, with the window that raised it.
#[derive(Clone, Debug)]
pub struct KeptAlarm {
    /// Counts from 0 since the firmware was installed.
    pub number: u32,
    /// Whether it came after the board's last reset.
    pub since_reset: bool,
    /// What the board noted.
    pub evidence: Evidence,
    /// The window, channels interleaved. It is empty if the board had none to keep.
    pub counts: Vec<i32>,
}

impl Board {
    /// The oldest alarm in flash whose number is at least this.
    pub fn kept_alarm(&mut self, mut number: u32) -> Result<Option<KeptAlarm>> {
        'alarms: while let Some(first) = self.evidence(number, 0)? {
            let mut bytes = first.bytes.to_vec();
            while bytes.len() < first.len as usize {
                match self.evidence(first.number, bytes.len() as u32)? {
                    Some(piece) if !piece.bytes.is_empty() => bytes.extend(piece.bytes),
                    // A new alarm has taken its place meanwhile.
                    _ => {
                        number = first.number.saturating_add(1);
                        continue 'alarms;
                    }
                }
            }
            let (evidence, window): (Evidence, _) = postcard::take_from_bytes(&bytes)
                .context("the board has an alarm that this misfit cannot read; update misfit")?;
            let counts = if evidence.is_16_bit {
                window.as_chunks().0.iter().map(|&it| i16::from_le_bytes(it).into()).collect()
            } else {
                window.as_chunks().0.iter().map(|&it| i32::from_le_bytes(it)).collect()
            };
            let EvidencePiece { number, since_reset, .. } = first;
            return Ok(Some(KeptAlarm { number, since_reset, evidence, counts }));
        }
        Ok(None)
    }

    fn evidence(&mut self, number: u32, offset: u32) -> Result<Option<EvidencePiece>> {
        let Reply::Evidence(piece) = self.request(&Request::Evidence { number, offset })? else {
            bail!(MISMATCH)
        };
        Ok(piece)
    }
}

impl KeptAlarm {
    /// The window as `misfit capture` would have written it.
    pub fn to_csv(&self) -> Result<Vec<u8>> {
        let (mut text, sensor) = (Vec::new(), &self.evidence.sensor);
        let mut recorder = Recorder::new(&mut text, sensor, Settings::default())?;
        for (sample, first) in self.counts.chunks(sensor.channels.len().max(1)).zip(0..) {
            let counts = sample.iter().copied().collect();
            recorder.write(&Samples { first, at_ms: 0, seam: Seam::None, counts }, u64::MAX)?;
        }
        Ok(text)
    }
}
