//! From a model's bytes to a detector in the caller's memory.

use core::ptr;

use misfit_core::{Detector, Error, Model};

use crate::pointer;
use crate::result::{Outcome, attempt, misfit_result};

/// The library's own share of a detector's memory, in pointers. Use `MISFIT_MEMORY_WORDS`.
pub const MISFIT_STATE_POINTERS: usize = 208;
const STATE_BYTES: usize = MISFIT_STATE_POINTERS * size_of::<usize>();

/// A running model. It lies in the memory given to `misfit_load`, and needs no freeing.
pub struct misfit_detector {
    pub(crate) model: &'static Model<'static>,
    pub(crate) inner: Detector<'static>,
}

/// The start of the caller's memory. The working memory follows at `STATE_BYTES`.
struct State {
    model: Model<'static>,
    detector: misfit_detector,
}

const _: () =
    assert!(size_of::<State>() <= STATE_BYTES && align_of::<State>() <= align_of::<u64>());

/// What a model needs and expects. `misfit export` writes the same figures as macros.
#[derive(Debug)]
#[repr(C)]
pub struct misfit_info {
    /// The file's CRC-32, which tells models apart.
    pub id: u32,
    /// The working memory. `MISFIT_MEMORY_WORDS` turns it into an array's length.
    pub ram_bytes: u32,
    /// The size of what `misfit_store` writes.
    pub baseline_bytes: u32,
    /// The readings in one sample.
    pub channel_count: u32,
    /// The samples in a window.
    pub window: u32,
    /// The samples from one verdict to the next.
    pub hop: u32,
    /// The features of a window.
    pub feature_count: u32,
    /// The values in a window's code.
    pub code_len: u32,
    /// The real number that one count of a code stands for.
    pub code_step: f32,
    /// The sample rate of the training data, or 0 if it had none.
    pub rate_hz: f32,
    /// The sensor's range when the training data was recorded, or 0 if it is not known.
    pub full_scale: f32,
    /// The working memory with which `misfit_learn` works too.
    pub learning_ram_bytes: u32,
    /// The size of what `misfit_store` writes after `misfit_learn`, or for a blank model.
    pub learning_baseline_bytes: u32,
    /// Zero. Later versions may use it.
    pub reserved: [u32; 3],
}

/// Checks a model and describes it, for firmware that gets its model at run time.
///
/// `model_bytes` may be more than the model's length, such as that of a whole flash slot.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_inspect(
    model: *const u8,
    model_bytes: usize,
    info: *mut misfit_info,
) -> misfit_result {
    attempt(|| {
        pointer::check(info, 1)?;
        // SAFETY: the header's contract.
        let model = parse(unsafe { pointer::input(model, model_bytes) }?)?;
        let described = misfit_info {
            id: model.id(),
            ram_bytes: model.ram_bytes() as u32,
            baseline_bytes: baseline_bytes(&model) as u32,
            channel_count: model.channel_count() as u32,
            window: model.window() as u32,
            hop: model.hop() as u32,
            feature_count: model.feature_count() as u32,
            code_len: model.code_len() as u32,
            code_step: model.code_step(),
            rate_hz: model.rate_hz().unwrap_or(0.0),
            full_scale: model.full_scale().unwrap_or(0.0),
            learning_ram_bytes: model.learning_ram_bytes() as u32,
            learning_baseline_bytes: model.max_baseline_bytes() as u32,
            reserved: [0; _],
        };
        // SAFETY: checked above.
        unsafe { info.write(described) };
        Ok(())
    })
}

/// Checks a model, runs its known-answer test, and builds a detector in `memory`.
///
/// `model_bytes` may be more than the model's length. The model is read in place, and fastest from
/// a multiple of four. `memory_bytes` is the `sizeof` an array of `MISFIT_MEMORY_WORDS`. Neither
/// the model nor the memory may be moved or changed while the detector is in use.
///
/// After an error `*detector` is null, which every other function refuses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_load(
    model: *const u8,
    model_bytes: usize,
    memory: *mut u64,
    memory_bytes: usize,
    detector: *mut *mut misfit_detector,
) -> misfit_result {
    attempt(|| {
        pointer::check(detector, 1)?;
        // SAFETY: the header's contract, which also keeps the model and the memory in place for as
        // long as the 'static references to them are used. `memory` is checked to hold a `State`
        // and then the working memory, and the two fields are borrowed separately.
        unsafe {
            detector.write(ptr::null_mut());
            let model = parse(pointer::input(model, model_bytes)?)?;
            pointer::check(memory, memory_bytes / size_of::<u64>())?;
            let needed = model.ram_bytes();
            if memory_bytes.saturating_sub(STATE_BYTES) < needed {
                return Err(Error::MemoryTooSmall { needed }.into());
            }
            let lent = (memory_bytes - STATE_BYTES).min(model.learning_ram_bytes());
            let working = pointer::output(memory.cast::<u8>().add(STATE_BYTES), lent, lent)?;
            model.self_test(working)?;
            // The self-test leaves its own code here, which `misfit_encode` would give out as that
            // of the latest window.
            working.fill(0);

            let state = memory.cast::<State>();
            (&raw mut (*state).model).write(model);
            let (model, place) = (&(*state).model, &raw mut (*state).detector);
            place.write(misfit_detector { model, inner: Detector::new(model, working)? });
            detector.write(place);
        }
        Ok(())
    })
}

fn parse(bytes: &[u8]) -> Outcome<Model<'_>> {
    Ok(Model::parse(bytes.get(..Model::stated_len(bytes)?).unwrap_or(bytes))?)
}

/// The length that [`Detector::baseline`] documents: a word for the model's id, one for the gain
/// and one for each feature.
fn baseline_bytes(model: &Model) -> usize {
    4 * (model.feature_count() + 2)
}
