//! Macros for the tuned loops.

/// Tells the compiler, which counts lines of assembly, how many bytes macros and lines of several
/// instructions add. Without it, branches and constants round them could be placed out of reach.
macro_rules! unrolled {
    ($bytes:literal) => {
        concat!(".if 0\n.space ", $bytes, "\n.endif")
    };
}

/// Runs Thumb-1 assembly that may use every register, where `asm!` can give values to only six.
///
/// `low` are the first values of r0 to r4, and `high` those of r8 to r12 and lr. It gives the last
/// values of r0 to r4. The assembly may take 300 bytes.
#[cfg(kernel = "thumb1")]
macro_rules! thumb1 {
    (low: $low:expr, high: $high:expr, $($line:expr,)+ $(; $name:ident = $value:expr)?) => {{
        let (mut low, high): ([usize; 5], [usize; 6]) = ($low, $high);
        core::arch::asm!(
            unrolled!(300),
            "push {{r6, r7}}",
            "ldm r5!, {{r6, r7}}; mov r8, r6; mov r9, r7",
            "ldm r5!, {{r6, r7}}; mov r10, r6; mov r11, r7",
            "ldm r5!, {{r6, r7}}; mov r12, r6; mov lr, r7",
            $($line,)+
            "pop {{r6, r7}}",
            $($name = const $value,)?
            inout("r0") low[0], inout("r1") low[1], inout("r2") low[2],
            inout("r3") low[3], inout("r4") low[4], inout("r5") &high => _,
            out("r8") _, out("r9") _, out("r10") _, out("r11") _, out("r12") _, out("lr") _,
        );
        low
    }};
}
