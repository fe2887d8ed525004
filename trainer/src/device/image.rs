//! Firmware, and what goes into flash beside it.

use std::{borrow::Cow, collections::BTreeMap, env, fs, path::Path};

use anyhow::{Context, Result, bail};
use ihex::Record;
use misfit_core::Model;
use misfit_core::link::{Offer, Range, Refusal};
use object::read::elf::{ElfFile32, ProgramHeader};
use object::{LittleEndian, Object, ObjectSymbol};

use super::explain;

/// Names a folder of images to use in place of the ones that are built in.
const FOLDER_VARIABLE: &str = "MISFIT_FIRMWARE";

/// A slot begins with a seal, which `docs/link.md` lays out.
const SEAL_BYTES: usize = 16;

/// A binary of `misfit-firmware`. `cargo xtask images` rebuilds the copies that are built in.
#[derive(Clone, Copy, Debug)]
pub struct Firmware {
    /// The name of the binary.
    pub name: &'static str,
    built_in: &'static [u8],
}

macro_rules! firmware {
    ($name:literal) => {
        Firmware { name: $name, built_in: include_bytes!(concat!("../../images/", $name, ".elf")) }
    };
}

impl Firmware {
    /// For QEMU's Cortex-M0 with 16 KB of RAM.
    pub const MICROBIT: Self = firmware!("microbit");
    /// Cortex-M0 code for a QEMU machine with room for large models.
    pub const MPS2_AN385: Self = firmware!("mps2-an385");
    /// For QEMU's Cortex-M4.
    pub const MPS2_AN386: Self = firmware!("mps2-an386");
    /// For QEMU's Cortex-M55.
    pub const MPS3_AN547: Self = firmware!("mps3-an547");
    /// For QEMU's Cortex-M4, with a sensor and a serial port.
    pub const VIRTUAL_BOARD: Self = firmware!("virtual-board");
    /// For the real board.
    pub const MICROBIT_V2: Self = firmware!("microbit-v2");

    /// The built-in image, or the one in the folder that `MISFIT_FIRMWARE` names.
    pub fn image(self) -> Result<Image> {
        match env::var_os(FOLDER_VARIABLE) {
            Some(folder) => self.image_in(Path::new(&folder)),
            None => Image::new(self.built_in.into()),
        }
    }

    /// The image in a folder that `cargo xtask images` filled.
    pub fn image_in(self, folder: &Path) -> Result<Image> {
        let path = folder.join(self.name).with_extension("elf");
        let image = fs::read(&path).map_err(Into::into).and_then(|elf| Image::new(elf.into()));
        image.with_context(|| format!("cannot use the firmware {}", path.display()))
    }
}

/// What the micro:bit v2 will offer, so that `flash` can refuse a model before the board does.
pub fn microbit_v2_offer() -> Offer {
    let ranges = [(2.0, 3900.0), (4.0, 7820.0), (8.0, 15630.0), (16.0, 46900.0)]
        .map(|(g, micros_per_count)| Range { full_scale: Some(g), micros_per_count });
    let rates_hz = [400.0, 1.0, 10.0, 25.0, 50.0, 100.0, 200.0, 1344.0];
    Offer::new(&["x", "y", "z"], "g", &rates_hz, &ranges)
}

/// The whole contents of a board's memory at power-on.
pub struct Image {
    elf: Cow<'static, [u8]>,
    /// Bytes by their address. A later piece replaces an earlier one at the same address.
    pieces: BTreeMap<u32, Vec<u8>>,
}

impl Image {
    fn new(elf: Cow<'static, [u8]>) -> Result<Self> {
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

    /// Has the firmware take only models that were signed with this key's secret half.
    pub fn set_key(&mut self, key: [u8; 32]) -> Result<()> {
        self.pieces.insert(self.symbol("key")?, key.to_vec());
        Ok(())
    }

    /// Puts a model file, unchanged, into the first slot.
    pub fn set_model(&mut self, file: &[u8]) -> Result<()> {
        let model = Model::parse(file)?;
        let (slot, slots_len) = self.region("models")?;
        let capacity = slots_len / 2 - SEAL_BYTES as u32;
        let available = self.region("work")?.1 / 2;
        if file.len() > capacity as usize {
            bail!(explain(Refusal::TooLarge { capacity }, Some(&model), None));
        }
        // Samples that are fed are gathered in the spare half of the memory.
        if model.ram_bytes().max(model.channel_count() * size_of::<f32>()) > available as usize {
            bail!(explain(Refusal::TooLittleRam { available }, Some(&model), None));
        }
        let len = file.len() as u32;
        let seal = [0, len, !0, !len].map(u32::to_le_bytes);
        self.pieces.insert(slot, [seal.as_flattened(), file].concat());
        Ok(())
    }

    /// Gives the virtual board its recording.
    pub fn set_recording(&mut self, bytes: Vec<u8>) -> Result<()> {
        self.pieces.insert(self.region("recording")?.0, bytes);
        Ok(())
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
    pub(super) fn region(&self, name: &str) -> Result<(u32, u32)> {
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
