//! A model that is resolved before the firmware is linked, so that it brings only the code that it runs.
//!
//! ```text
//! at run time    file → Model::parse ───────────────────────────────────→ Model
//! ahead of it    file → Model::parse → resolve → words, kernels → load → Model
//!                └───────────── on the PC ─────────────────────┘
//! ```
//!
//! The *words* are the model's fields, which `fields` lists. A *kernel* is code that only some
//! models run, which a stage reaches through a pointer. `kernels` lists those.
//!
//! This module serves what `misfit export` and `misfit-embed` write. It is no API.

mod fields;
mod kernels;
mod words;

use core::mem::MaybeUninit;

pub use kernels::{Kernels, link};
use words::{Planned, Reader, Writer};

pub(crate) use self::fields::empty;
use crate::error::{Error, require};
use crate::format::ALIGNMENT;
use crate::model::Model;

/// Tells the plans of this build from those of one whose words mean something else.
pub const FINGERPRINT: u32 = fingerprint(fingerprint(0, env!("CARGO_PKG_VERSION")), fields::TEXT);

/// The words of a plan before its steps, and those of each step.
pub const HEAD_WORDS: usize = fields::HEAD_WORDS;
/// See [`HEAD_WORDS`].
pub const STEP_WORDS: usize = fields::STEP_WORDS;

/// Puts a model file at a multiple of four.
#[repr(C, align(4))]
pub struct Aligned<Bytes: ?Sized>(pub Bytes);

/// A model, resolved.
#[derive(Clone, Copy)]
pub struct Plan<'a, 'p> {
    /// The model file, at a multiple of four.
    pub file: &'a [u8],
    /// The first words that [`resolve`] gave.
    pub head: &'p [u32; HEAD_WORDS],
    /// The others.
    pub steps: &'p [[u32; STEP_WORDS]],
}

/// Checks a `file` that lies at a multiple of four. It gives `word` each word of its plan, and `kernel`
/// the name of each function in [`link`] that it needs.
pub fn resolve(
    file: &[u8],
    word: &mut dyn FnMut(u32),
    kernel: &mut dyn FnMut(&'static str),
) -> Result<(), Error> {
    require(file.as_ptr().addr().is_multiple_of(ALIGNMENT))?;
    let model = Model::parse(file)?;
    kernels::for_each_needed::<true>(&model, |name, _| kernel(name));
    let mut plan = Writer::new(file, word);
    plan.padded(HEAD_WORDS, |plan| fields::write_head(&model, plan));
    model.steps.iter().for_each(|step| plan.padded(STEP_WORDS, |plan| step.write(plan)));
    require(plan.fits())
}

impl<'a> Plan<'a, '_> {
    /// The model, which is checked no further. `link` calls the functions that [`resolve`] named.
    #[inline(always)]
    pub fn load(self, link: impl FnOnce(&mut Kernels)) -> Model<'a> {
        let mut model = empty();
        self.fill(&mut model, link);
        model
    }

    /// [`Self::load`], with no copy of the model on the stack.
    #[inline(always)]
    pub fn load_in<'m>(
        self,
        place: &'m mut MaybeUninit<Model<'a>>,
        link: impl FnOnce(&mut Kernels),
    ) -> &'m Model<'a> {
        let model = empty_in(place);
        self.fill(model, link);
        model
    }

    #[inline(always)]
    fn fill(self, model: &mut Model<'a>, link: impl FnOnce(&mut Kernels)) {
        fields::fill_head(model, &mut Reader::new(&self.file, self.head));
        let steps =
            self.steps.iter().map(|words| Planned::read(&mut Reader::new(&self.file, words)));
        model.steps.set(model.contents.sampling.window, steps);
        link(&mut model.kernels);
    }
}

/// Its own frame is free again before the model is filled.
#[inline(never)]
pub(crate) fn empty_in<'m, 'a>(place: &'m mut MaybeUninit<Model<'a>>) -> &'m mut Model<'a> {
    place.write(empty())
}

/// The hash FNV-1a, going on from an `earlier` one. It leaves out what formatting may change.
const fn fingerprint(earlier: u32, text: &str) -> u32 {
    let (mut hash, mut rest) = (earlier, text.as_bytes());
    while let [byte, later @ ..] = rest {
        if byte.is_ascii_alphanumeric() {
            hash = (hash ^ *byte as u32).wrapping_mul(0x0100_0193);
        }
        rest = later;
    }
    hash
}
