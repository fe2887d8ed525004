//! A model resolved for a C program, and the code that it makes the linker keep.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result};
use misfit_core::plan;
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionIndex, SectionKind};

use crate::model::ModelFile;

/// What `misfit_load_plan` takes beside the model's bytes.
pub struct Plan {
    /// The fingerprint, the model's length, the number of steps, and the plan's own words.
    pub words: Vec<u32>,
    /// The library's functions that each link one of the model's kernels.
    pub kernels: Vec<String>,
    /// The library's functions that the least program for this model calls.
    calls: &'static [&'static str],
}

impl Plan {
    /// That of a model.
    pub fn of(file: &ModelFile) -> Result<Self> {
        let (mut own, mut kernels) = (Vec::new(), Vec::new());
        plan::resolve(file.bytes(), &mut |word| own.push(word), &mut |name| {
            kernels.push(format!("misfit_kernel_{name}"));
        })?;
        let steps = (own.len() - plan::HEAD_WORDS) / plan::STEP_WORDS;
        let words = [vec![plan::FINGERPRINT, file.bytes().len() as u32, steps as u32], own];
        let calls: &[&str] = match file.model().window() {
            1 => &["misfit_load_plan", "misfit_push"],
            _ => &["misfit_load_plan", "misfit_set_count_size", "misfit_push_block_i16"],
        };
        Ok(Self { words: words.concat(), kernels, calls })
    }

    /// The flash that the least program takes beside the model, with this `library`. Like a linker,
    /// it adds up the sections that can be reached from the functions that the program names.
    pub fn code_bytes(&self, library: &[u8]) -> Result<usize> {
        let objects = ArchiveFile::parse(library)?.members().map(|member| member?.data(library));
        let objects = objects.map(|bytes| object::File::parse(bytes?));
        let object = (objects.flatten().find(|it| it.symbol_by_name(self.calls[0]).is_some()))
            .context("the library cannot load a plan")?;
        let sections: HashMap<_, _> = object
            .symbols()
            .filter_map(|it| Some((it.name().ok()?, it.section_index()?)))
            .collect();
        let names = self.calls.iter().copied().chain(self.kernels.iter().map(String::as_str));
        let section_of = |name| sections.get(name).copied().context("the library lacks a kernel");
        let mut waiting: Vec<SectionIndex> = names.map(section_of).collect::<Result<_>>()?;

        let (mut kept, mut bytes) = (BTreeSet::new(), size_of_val(&*self.words));
        while let Some(index) = waiting.pop() {
            let section = object.section_by_index(index)?;
            if !kept.insert(index.0) || section.kind() == SectionKind::UninitializedData {
                continue;
            }
            bytes += section.size().next_multiple_of(section.align().max(1)) as usize;
            for (_, relocation) in section.relocations() {
                if let RelocationTarget::Symbol(symbol) = relocation.target() {
                    waiting.extend(object.symbol_by_index(symbol)?.section_index());
                }
            }
        }
        Ok(bytes)
    }
}
