//! An archive's machine code as assembly, which any GCC or Clang turns back into the same bytes.
//!
//! The code is written as numbers, so the assembler need not know its instructions. Only what the
//! linker must fill in is written by name. Each function keeps a section of its own.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result, bail, ensure};
use object::elf::*;
use object::read::archive::ArchiveFile;
use object::read::elf::{ElfFile32, ElfSection32, ElfSymbol32};
use object::{
    Architecture, LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationFlags,
    RelocationTarget, SectionKind, SymbolKind,
};

/// The bytes in a line of numbers.
const LINE_BYTES: usize = 64;
/// Thumb's `bl` and `b.w` as they lie in an object, when they lead to the very start of their symbol.
const PLAIN_CALL: u32 = 0xfffe_f7ff;
const PLAIN_JUMP: u32 = 0xbffe_f7ff;
const CONDITIONS: [&str; 14] =
    ["eq", "ne", "cs", "cc", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"];

/// The lines for every object in a library that `misfit-localize` wrote.
pub fn of_archive(archive: &[u8]) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for (number, member) in ArchiveFile::parse(archive)?.members().enumerate() {
        let elf = ElfFile32::parse(member?.data(archive)?)?;
        lines.extend(Listing { elf: &elf, number }.lines()?);
    }
    Ok(lines)
}

/// One object, whose `number` keeps its local names apart from another's.
struct Listing<'a> {
    elf: &'a ElfFile32<'a, LittleEndian>,
    number: usize,
}

/// What stands at each offset of a section: lines, and how many of its bytes they replace.
type Marks = BTreeMap<usize, (Vec<String>, usize)>;

impl Listing<'_> {
    fn lines(&self) -> Result<Vec<String>> {
        let (start, end): (&[&str], &[&str]) = match self.is_arm() {
            true => (&[".syntax unified", ".thumb"], &[]),
            // The linker must not shorten code whose branches are already numbers.
            false => (&[".option push", ".option norelax"], &[".option pop"]),
        };
        let relocations = self.elf.sections().flat_map(|section| section.relocations());
        let used: HashSet<_> = relocations.map(|(_, relocation)| relocation.target()).collect();
        let mut lines = Vec::from_iter(start.iter().map(|&line| line.into()));
        for section in self.elf.sections().filter(|section| section.size() > 0) {
            let (kind, flags) = match section.kind() {
                SectionKind::Text => ("text", "ax"),
                SectionKind::ReadOnlyData | SectionKind::ReadOnlyString => ("rodata", "a"),
                SectionKind::Data | SectionKind::UninitializedData => bail!("it has variables"),
                _ => continue,
            };
            let name = format!(".{kind}.misfit_{}_{}", self.number, section.index().0);
            lines.push(format!(".pushsection {name},\"{flags}\""));
            lines.push(format!(".balign {}", section.align().max(1)));
            lines.extend(contents(section.data()?, self.marks(&section, &used)?));
            lines.push(".popsection".into());
        }
        lines.extend(end.iter().map(|&line| line.into()));
        Ok(lines)
    }

    fn is_arm(&self) -> bool {
        self.elf.architecture() == Architecture::Arm
    }

    fn marks(
        &self,
        section: &ElfSection32<LittleEndian>,
        used: &HashSet<RelocationTarget>,
    ) -> Result<Marks> {
        let mut marks = Marks::new();
        for symbol in self.elf.symbols().filter(|it| it.section_index() == Some(section.index())) {
            if !symbol.is_global() && !used.contains(&RelocationTarget::Symbol(symbol.index())) {
                continue;
            }
            let (name, is_function) = (self.name(&symbol)?, symbol.kind() == SymbolKind::Text);
            // The lowest bit of a function's address says that it is Thumb.
            let offset = symbol.address() as usize & !usize::from(is_function);
            let (lines, _) = marks.entry(offset).or_default();
            // Weak, so that one sketch can have the libraries of two models.
            lines.extend(symbol.is_global().then(|| format!(".weak {name}")));
            lines.extend(is_function.then(|| format!(".type {name},%function")));
            lines.extend((is_function && self.is_arm()).then(|| ".thumb_func".into()));
            lines.push(format!("{name}:"));
        }
        for (offset, relocation) in section.relocations() {
            let (RelocationTarget::Symbol(index), RelocationFlags::Elf { r_type }) =
                (relocation.target(), relocation.flags())
            else {
                bail!("a relocation has no symbol");
            };
            let name = self.name(&self.elf.symbol_by_index(index)?)?;
            let (lines, replaced) = marks.entry(offset as usize).or_default();
            if self.is_arm() {
                let bytes = section.data()?.get(offset as usize..).and_then(<[u8]>::first_chunk);
                let word = u32::from_le_bytes(*bytes.context("a relocation is cut short")?);
                lines.push(arm_line(r_type, word, &name)?);
                *replaced = size_of_val(&word);
            } else {
                let (kind, addend) = (riscv_name(r_type)?, relocation.addend());
                lines.push(format!(".reloc ., {kind}, {name}{addend:+}"));
            }
        }
        Ok(marks)
    }

    fn name(&self, symbol: &ElfSymbol32<LittleEndian>) -> Result<String> {
        Ok(match symbol.is_global() {
            true => symbol.name()?.into(),
            false => format!("misfit_{}_{}", self.number, symbol.index().0),
        })
    }
}

fn contents(bytes: &[u8], mut marks: Marks) -> Vec<String> {
    let (mut lines, mut done) = (Vec::new(), 0);
    marks.entry(bytes.len()).or_default();
    for (offset, (mark, replaced)) in marks {
        for line in bytes[done..offset].chunks(LINE_BYTES) {
            let (words, rest) = line.as_chunks();
            let words = words.iter().map(|&word| format!("{:#x}", u32::from_le_bytes(word)));
            let words = Vec::from_iter(words).join(",");
            lines.extend((!words.is_empty()).then(|| format!(".4byte {words}")));
            let rest = Vec::from_iter(rest.iter().map(u8::to_string)).join(",");
            lines.extend((!rest.is_empty()).then(|| format!(".byte {rest}")));
        }
        lines.extend(mark);
        done = offset + replaced;
    }
    lines
}

/// The instruction or address that gives this relocation. Arm keeps the addend in the `word` itself,
/// which assemblers' `.reloc` directives treat each in its own way.
fn arm_line(kind: RelocationType, word: u32, name: &str) -> Result<String> {
    let (first, second) = (word & 0xffff, word >> 16);
    // The immediate of a `movw` or `movt` lies in four fields.
    let immediate = (first & 15) << 12 | (first >> 10 & 1) << 11 | (second >> 12 & 7) << 8;
    let (register, addend) = (second >> 8 & 15, (immediate | second & 255) as i16);
    Ok(match kind {
        R_ARM_ABS32 => format!(".4byte {name}{:+}", word as i32),
        R_ARM_THM_MOVW_ABS_NC => format!("movw r{register},#:lower16:({name}{addend:+})"),
        R_ARM_THM_MOVT_ABS => format!("movt r{register},#:upper16:({name}{addend:+})"),
        R_ARM_THM_PC22 if word == PLAIN_CALL => format!("bl {name}"),
        R_ARM_THM_JUMP24 if word == PLAIN_JUMP => format!("b.w {name}"),
        R_ARM_THM_JUMP19 => {
            ensure!(word & !(15 << 6) == 0xaffe_f43f, "a branch leads into the middle of {name}");
            let condition = CONDITIONS.get(first as usize >> 6 & 15).context("no such branch")?;
            format!("b{condition}.w {name}")
        }
        _ => bail!("Arm's relocation {kind:?} of {word:#x} has no line of assembly"),
    })
}

fn riscv_name(kind: RelocationType) -> Result<&'static str> {
    Ok(match kind {
        R_RISCV_32 => "R_RISCV_32",
        R_RISCV_CALL_PLT => "R_RISCV_CALL_PLT",
        R_RISCV_HI20 => "R_RISCV_HI20",
        R_RISCV_LO12_I => "R_RISCV_LO12_I",
        R_RISCV_LO12_S => "R_RISCV_LO12_S",
        _ => bail!("RISC-V's relocation {kind:?} has no line of assembly"),
    })
}
