//! Firmware, and what goes into flash beside it.

use std::{borrow::Cow, collections::BTreeMap};

use anyhow::{Context, Result, ensure};
use ihex::Record;
use misfit_core::Model;
use misfit_core::link::Refusal;
use object::read::elf::{ElfFile32, ProgramHeader};
use object::{LittleEndian, Object, ObjectSymbol};

use super::Refused;

/// A slot begins with a seal, which `docs/link.md` lays out.
const SEAL_BYTES: usize = 16;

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

    /// Clears away the alarms that a board has kept, if this firmware keeps any.
    pub fn erase_alarms(&mut self) {
        if let Ok((start, len)) = self.region("alarms") {
            self.pieces.insert(start, vec![0xff; len as usize]);
        }
    }

    /// Has the firmware take only models that were signed with this key's secret half.
    pub fn set_key(&mut self, key: [u8; 32]) -> Result<()> {
        self.pieces.insert(self.symbol("key")?, key.to_vec());
        Ok(())
    }

    /// Puts a model file, unchanged, into the first slot, unless the firmware would refuse it.
    pub fn set_model(&mut self, file: &[u8]) -> Result<()> {
        let model = Model::parse(file)?;
        // Firmware from before format version 2 does not state the newest that it reads.
        let newest_format = self.symbol("format").unwrap_or(1);
        ensure!(u32::from(model.format_version()) <= newest_format, Refused(Refusal::Incompatible));
        let (slot, slots_len) = self.region("models")?;
        let capacity = slots_len / 2 - SEAL_BYTES as u32;
        let available = self.region("work")?.1 / 2;
        ensure!(file.len() <= capacity as usize, Refused(Refusal::TooLarge { capacity }));
        // A sample that the host feeds as floats is gathered in the other half of the memory.
        let needed = model.ram_bytes().max(model.channel_count() * size_of::<f32>());
        ensure!(needed <= available as usize, Refused(Refusal::TooLittleRam { available }));
        let len = file.len() as u32;
        // The seal of generation 0.
        let seal = [0, len, !0, !len].map(u32::to_le_bytes);
        self.pieces.insert(slot, [seal.as_flattened(), file].concat());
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
    fn region(&self, name: &str) -> Result<(u32, u32)> {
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
