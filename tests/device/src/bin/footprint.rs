//! The least firmware that scores samples, with a model that is `compiled` in or else parsed. Without
//! `front-end` it is the bare frame, whose size is taken off theirs.
//!
//! The inputs are a model, the size of a count, and samples. It prints the RAM that it used,
//! working memory and stack together, in hexadecimal.

#![no_std]
#![no_main]

use core::hint::black_box;

const PAINT: u32 = 0x5a5a_5a5a;
const PAINTED_WORDS: usize = 2048;

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut MEMORY: [u8; 8192] = [0; 8192];
    let mut inputs = misfit_device_tests::inputs();
    let mut next = || inputs.next().unwrap_or_default();
    let inputs = [next(), next(), next()];

    let top = cortex_m::register::msp::read() as *mut u32;
    let word = |depth| top.wrapping_sub(depth);
    #[allow(unsafe_code)]
    let (memory, depth) = {
        for depth in 1..=PAINTED_WORDS {
            // SAFETY: nothing lives below the stack pointer, no interrupt is on, and RAM is ample.
            unsafe { word(depth).write_volatile(PAINT) };
        }
        let memory = detect(black_box(&inputs), black_box(MEMORY));
        let mut depth = PAINTED_WORDS;
        // SAFETY: these are the words just painted.
        while depth > 0 && unsafe { word(depth).read_volatile() } == PAINT {
            depth -= 1;
        }
        (memory, depth)
    };

    let total = memory.unwrap_or(0) + 4 * depth;
    let digits = [12, 8, 4, 0].map(|shift| b"0123456789abcdef"[total >> shift & 15]);
    misfit_device_tests::print(&digits);
    misfit_device_tests::exit(memory.is_some() && depth < PAINTED_WORDS)
}

/// Scores one window, and gives the working memory that it took if there was a verdict.
#[cfg(feature = "front-end")]
#[inline(never)]
fn detect([_file, count_size, samples]: &[&[u8]; 3], memory: &mut [u8]) -> Option<usize> {
    let model = core::cfg_select! {
        feature = "compiled" => { &include!(concat!(env!("OUT_DIR"), "/model.rs")) }
        _ => { &parse(_file)? }
    };
    let needed = model.ram_bytes();
    let mut detector = misfit_core::Detector::new(model, memory).ok()?;
    detector.set_count_size(f32::from_le_bytes(*count_size.first_chunk()?)).ok()?;

    let mut samples = bytemuck::try_cast_slice(samples).ok()?;
    // The compiler must not know that this is the first window.
    let verdict = black_box(&mut detector).push_block_i16(&mut samples);
    black_box(&verdict).map(|_| needed)
}

/// In a function of its own, what parsing keeps on the stack is gone before scoring starts.
#[cfg(all(feature = "front-end", not(feature = "compiled")))]
#[inline(never)]
fn parse(model: &[u8]) -> Option<misfit_core::Model<'_>> {
    misfit_core::Model::parse(model).ok()
}

#[cfg(not(feature = "front-end"))]
fn detect(_inputs: &[&[u8]; 3], _memory: &mut [u8]) -> Option<usize> {
    #[cfg(feature = "float")]
    black_box(black_box(2.0f32) * 3.0);
    black_box(Some(0))
}
