//! Firmware, and what goes into flash beside it.

use std::{borrow::Cow, collections::BTreeMap};

use anyhow::{Context, Result, ensure};
use crc::{CRC_32_ISO_HDLC, Crc};
use ihex::Record;
use misfit_core::Model;
use misfit_core::link::{Preface, Refusal, split_model};
use object::read::elf::{ElfFile32, ProgramHeader};
use object::{LittleEndian, Object, ObjectSymbol};

use super::{KeptAlarm, Refused};

/// A slot begins with a seal, which `docs/link.md` lays out.
const SEAL_BYTES: usize = 16;
/// A kept alarm begins with this, as `docs/alarms.md` lays out.
const ALARM_MARK: &[u8; 16] = b"misfit alarm 1\r\n";
/// The credit for erases that alarms carry over: a day, or about two and a half laps of the log.
const CREDIT_S: u32 = 24 * 3600;

/// The whole contents of a board's memory at power-on.
pub struct Image {
    elf: Cow<'static, [u8]>,
    /// Bytes by their address. A later piece replaces an earlier one at the same address.
    pieces: BTreeMap<u32, Vec<u8>>,
}

impl Image {
    pub(super) fn new(elf: Cow<'static, [u8]>) -> Result<Self> {
        let mut image = Self { elf: elf.clone(), pieces: BTreeMap::new() };
        for segment in ElfFile32::<LittleEndian>::parse(&*elf)?.elf_program_headers() {
            let bytes = segment.data(LittleEndian, &*elf).ok().context("a segment is cut short")?;
            if segment.p_type(LittleEndian) == object::elf::PT_LOAD && !bytes.is_empty() {
                image.pieces.insert(segment.p_paddr(LittleEndian), bytes.to_vec());
            }
        }
        // A programmer may erase only the pages that an image touches. Naming these clears away
        // whatever key, models and baselines the board had before.
        image.set_key([0xff; 32])?;
        for region in ["models", "baselines"] {
            let (start, len) = image.region(region)?;
            for slot in [start, start + len / 2] {
                image.pieces.insert(slot, vec![0xff; SEAL_BYTES]);
            }
        }
        Ok(image)
    }

    /// Replaces the alarms that a board has kept. It fails if they do not all fit.
    pub fn set_alarms(&mut self, alarms: &[KeptAlarm]) -> Result<()> {
        let (start, len) = self.region("alarms")?;
        let mut log = Vec::new();
        for KeptAlarm { number, bytes, .. } in alarms {
            let words = [*number, bytes.len() as u32, CREDIT_S].map(u32::to_le_bytes).concat();
            let crc = Crc::<u32>::new(&CRC_32_ISO_HDLC).checksum(&[&words[..], bytes].concat());
            log.extend([&ALARM_MARK[..], &words, &crc.to_le_bytes(), bytes].concat());
            log.resize(log.len().next_multiple_of(SEAL_BYTES), 0xff);
        }
        ensure!(log.len() <= len as usize, "they take more than the {len} bytes that there are");
        log.resize(len as usize, 0xff);
        self.pieces.insert(start, log);
        Ok(())
    }

    /// Puts what a board has learned, which may be nothing, into the first slot for it.
    pub fn set_baseline(&mut self, preface: Preface, baseline: &[u8]) -> Result<()> {
        self.set_record("baselines", &[&preface.emit()[..], baseline].concat())
    }

    /// Has the firmware take only models and orders that were signed with this key's secret half.
    pub fn set_key(&mut self, key: [u8; 32]) -> Result<()> {
        self.pieces.insert(self.symbol("key")?, key.to_vec());
        Ok(())
    }

    /// Puts a model file, with any time of signing, unchanged into the first slot, unless the
    /// firmware would refuse it.
    pub fn set_model(&mut self, record: &[u8]) -> Result<()> {
        let model = Model::parse(split_model(record).0)?;
        self.set_record("models", record)?;
        let available = self.region("work")?.1 / 2;
        // A sample that the host feeds as floats is gathered in the other half of the memory.
        let needed = model.ram_bytes().max(model.channel_count() * size_of::<f32>());
        ensure!(needed <= available as usize, Refused(Refusal::TooLittleRam { available }));
        Ok(())
    }

    fn set_record(&mut self, region: &str, record: &[u8]) -> Result<()> {
        let (slot, slots_len) = self.region(region)?;
        let capacity = slots_len / 2 - SEAL_BYTES as u32;
        ensure!(record.len() <= capacity as usize, Refused(Refusal::TooLarge { capacity }));
        let len = record.len() as u32;
        // The seal of generation 0.
        let seal = [0, len, !0, !len].map(u32::to_le_bytes);
        self.pieces.insert(slot, [seal.as_flattened(), record].concat());
        Ok(())
    }

    /// Gives the virtual board its recording.
    pub fn set_recording(&mut self, bytes: Vec<u8>) -> Result<()> {
        self.pieces.insert(self.region("recording")?.0, bytes);
        Ok(())
    }

    /// Puts `bytes` at an address, such as the contents of a slot that were read from a board.
    pub fn set_piece(&mut self, address: u32, bytes: Vec<u8>) {
        self.pieces.insert(address, bytes);
    }

    /// The pieces of memory that it fills, by rising address.
    pub fn pieces(&self) -> impl Iterator<Item = (u32, &[u8])> {
        self.pieces.iter().map(|(&address, bytes)| (address, bytes.as_slice()))
    }

    /// The image as the text of an Intel HEX file.
    pub fn to_hex(&self) -> Result<String> {
        let mut records = Vec::new();
        let mut bank = None;
        for (mut address, mut bytes) in self.pieces() {
            // Lines keep to 16-byte boundaries, so none runs over the end of a 64 KB bank.
            while let Some(line) = bytes.split_off(..bytes.len().min(16 - address as usize % 16))
                && !line.is_empty()
            {
                let upper = (address >> 16) as u16;
                if bank.replace(upper) != Some(upper) {
                    records.push(Record::ExtendedLinearAddress(upper));
                }
                records.push(Record::Data { offset: address as u16, value: line.to_vec() });
                address += line.len() as u32;
            }
        }
        records.push(Record::EndOfFile);
        Ok(ihex::create_object_file_representation(&records)?)
    }

    /// The address and length of a region of the linker script.
    pub fn region(&self, name: &str) -> Result<(u32, u32)> {
        let start = self.symbol(name)?;
        Ok((start, self.symbol(&format!("{name}_end"))?.saturating_sub(start)))
    }

    fn symbol(&self, name: &str) -> Result<u32> {
        let name = format!("_misfit_{name}");
        let elf = ElfFile32::<LittleEndian>::parse(&*self.elf)?;
        let symbol = elf.symbol_by_name(&name).with_context(|| format!("it has no {name}"))?;
        Ok(symbol.address() as u32)
    }
}
