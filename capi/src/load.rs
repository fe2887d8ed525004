//! From a model's bytes to a detector in the caller's memory.

use core::ffi::c_void;
use core::mem::MaybeUninit;
use core::{ptr, slice};

use misfit_core::plan::{self, Plan};
use misfit_core::{Detector, Model, Summary};

use crate::pointer;
use crate::result::misfit_result::{MISFIT_ERROR_MEMORY, MISFIT_ERROR_NULL, MISFIT_ERROR_VERSION};
use crate::result::{Outcome, attempt, misfit_result};

/// The library's own share of a detector's memory, in pointers. Use `MISFIT_MEMORY_WORDS`.
pub const MISFIT_STATE_POINTERS: usize = 288;
const STATE_BYTES: usize = MISFIT_STATE_POINTERS * size_of::<usize>();
const WORD: usize = size_of::<u64>();

/// A running model. It lies in the memory given to `misfit_load`, and needs no freeing.
pub struct misfit_detector {
    pub(crate) model: &'static Model<'static>,
    pub(crate) inner: Detector<'static>,
}

/// The start of the caller's memory. The working memory follows at `STATE_BYTES`.
struct State {
    model: MaybeUninit<Model<'static>>,
    detector: MaybeUninit<misfit_detector>,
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
        let bytes = cut(unsafe { pointer::input(model, model_bytes) }?)?;
        // SAFETY: checked above.
        Ok(Summary::of(bytes, &mut |summary| unsafe { info.write(describe(summary)) })?)
    })
}

fn describe(model: &Summary) -> misfit_info {
    misfit_info {
        id: model.id,
        ram_bytes: model.ram_bytes as u32,
        // A word for the check, one for the gain and one for each feature.
        baseline_bytes: 4 * (model.feature_count as u32 + 2),
        channel_count: model.channel_count as u32,
        window: model.window as u32,
        hop: model.hop as u32,
        feature_count: model.feature_count as u32,
        code_len: model.code_len as u32,
        code_step: model.code_step,
        rate_hz: model.rate_hz.unwrap_or(0.0),
        full_scale: model.full_scale.unwrap_or(0.0),
        learning_ram_bytes: model.learning_ram_bytes as u32,
        learning_baseline_bytes: model.max_baseline_bytes as u32,
        reserved: [0; _],
    }
}

/// Checks a model that arrives at run time, runs its known-answer test, and builds a detector in
/// `memory`. It links the code for any model: for an exported one, use its `NAME_LOAD` instead.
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
    // SAFETY: the header's contract, which keeps the model in place for as long as it is used.
    attempt(|| unsafe {
        let (state, memory) = begin(memory, memory_bytes, detector)?;
        let model = parse(&mut state.model, pointer::input(model, model_bytes)?)?;
        start(model, &mut state.detector, memory)?.inner.self_test()?;
        // The self-test has left its own samples and code there.
        detector.write(start(model, &mut state.detector, memory)?);
        Ok(())
    })
}

/// What an exported model's `NAME_LOAD` calls. Do not call it yourself.
///
/// `misfit export` has checked the model, so this does not. It fails with `MISFIT_ERROR_VERSION`
/// if the model and the library come from different versions of `misfit`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_load_plan(
    model: *const u8,
    plan: *const u32,
    link: Option<unsafe extern "C" fn(*mut c_void)>,
    memory: *mut u64,
    memory_bytes: usize,
    detector: *mut *mut misfit_detector,
) -> misfit_result {
    // SAFETY: as in `misfit_load`. A plan has the words that its first three state, and `link`
    // passes its argument on to nothing but the functions below.
    attempt(|| unsafe {
        let (state, memory) = begin(memory, memory_bytes, detector)?;
        let &[fingerprint, model_bytes, steps] = pointer::one(plan.cast::<[u32; 3]>())?;
        if fingerprint != plan::FINGERPRINT {
            return Err(MISFIT_ERROR_VERSION);
        }
        let (head, link) = (plan.add(3), link.ok_or(MISFIT_ERROR_NULL)?);
        let plan = Plan {
            file: pointer::input(model, model_bytes as usize)?,
            head: &*head.cast(),
            steps: slice::from_raw_parts(head.add(plan::HEAD_WORDS).cast(), steps as usize),
        };
        let model = plan.load_in(&mut state.model, |kernels| link(ptr::from_mut(kernels).cast()));
        detector.write(start(model, &mut state.detector, memory)?);
        Ok(())
    })
}

/// Exports `misfit_kernel_NAME`. A model's header declares those that it needs.
macro_rules! export_kernel {
    ($(#[$attribute:meta])* $name:ident) => {
        $(#[$attribute])*
        const _: () = {
            #[unsafe(export_name = concat!("misfit_kernel_", stringify!($name)))]
            extern "C" fn $name(kernels: &mut plan::Kernels) {
                plan::link::$name(kernels);
            }
        };
    };
}
misfit_core::for_each_kernel!(export_kernel);

/// Clears `*detector`, and divides the caller's memory into the state and the working memory.
#[inline(always)]
unsafe fn begin(
    memory: *mut u64,
    memory_bytes: usize,
    detector: *mut *mut misfit_detector,
) -> Outcome<(&'static mut State, *mut [u8])> {
    pointer::check(detector, 1)?;
    // SAFETY: checked above.
    unsafe { detector.write(ptr::null_mut()) };
    pointer::check(memory, memory_bytes / WORD)?;
    let len = memory_bytes.checked_sub(STATE_BYTES).ok_or(MISFIT_ERROR_MEMORY)?;
    let working = ptr::slice_from_raw_parts_mut(memory.cast::<u8>().wrapping_add(STATE_BYTES), len);
    // SAFETY: the memory has room for a state, which any bytes are, and it stays in place.
    Ok((unsafe { &mut *memory.cast() }, working))
}

/// Builds a detector in its `place`. Nothing else may use `memory` for as long as that is used.
#[inline(never)]
unsafe fn start<'p>(
    model: &'static Model,
    place: &'p mut MaybeUninit<misfit_detector>,
    memory: *mut [u8],
) -> Outcome<&'p mut misfit_detector> {
    let len = memory.len().min(model.learning_ram_bytes());
    // SAFETY: the memory has that many bytes, and is aligned. C may have left them uninitialised, so
    // they are cleared first. A volatile write links no `memset`.
    let working = unsafe {
        (0..len / WORD).for_each(|index| memory.cast::<u64>().add(index).write_volatile(0));
        (len - len % WORD..len).for_each(|index| memory.cast::<u8>().add(index).write_volatile(0));
        slice::from_raw_parts_mut(memory.cast(), len)
    };
    Ok(place.write(misfit_detector { model, inner: Detector::new(model, working)? }))
}

#[inline(never)]
fn parse<'p, 'a>(place: &'p mut MaybeUninit<Model<'a>>, bytes: &'a [u8]) -> Outcome<&'p Model<'a>> {
    Ok(Model::parse_in(place, cut(bytes)?)?)
}

/// The model that `bytes` begin with.
fn cut(bytes: &[u8]) -> Outcome<&[u8]> {
    Ok(bytes.get(..Model::stated_len(bytes)?).unwrap_or(bytes))
}
