//! Copying values, which every window at the edge of a signal needs.

/// Copies the first `len` values.
#[inline(never)]
pub fn copy(source: &[i16], target: &mut [i16], len: usize) -> Option<()> {
    let (source, target) = (source.get(..len)?, target.get_mut(..len)?);
    #[cfg(not(kernel = "helium"))]
    target.copy_from_slice(source);
    #[cfg(kernel = "helium")]
    #[allow(unsafe_code)]
    // SAFETY: both slices have `len` values, and the loop switches off the lanes beyond those.
    unsafe {
        core::arch::asm!(
            "wlstp.16 lr, {len}, 3f",
            "2:",
            "vldrh.16 q0, [{source}], #16",
            "vstrh.16 q0, [{target}], #16",
            "letp lr, 2b",
            "3:",
            len = in(reg) len,
            source = inout(reg) source.as_ptr() => _,
            target = inout(reg) target.as_mut_ptr() => _,
            out("lr") _, out("q0") _,
            options(nostack),
        );
    }
    Some(())
}
