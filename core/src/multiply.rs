//! Operations that take one or two instructions with Arm's DSP extension, and their portable twins.
//!
//! The halves of a word are signed.

#![allow(dead_code, reason = "which are used depends on the CPU and the Cargo features")]
#![cfg_attr(has_dsp, allow(unsafe_code))]

#[cfg(not(has_dsp))]
macro_rules! instruction {
    (#[$doc:meta] $name:ident($sum:ident: i64, $($x:ident),+) = $assembly:literal or $twin:expr) => {
        #[$doc]
        #[inline(always)]
        pub fn $name($sum: i64, $($x: i32),+) -> i64 { $twin }
    };
    (#[$doc:meta] $name:ident($($x:ident),+) = $assembly:literal or $twin:expr) => {
        #[$doc]
        #[inline(always)]
        pub fn $name($($x: i32),+) -> i32 { $twin }
    };
}

#[cfg(has_dsp)]
macro_rules! instruction {
    (#[$doc:meta] $name:ident($sum:ident: i64, $($x:ident),+) = $assembly:literal or $twin:expr) => {
        #[$doc]
        #[inline(always)]
        pub fn $name($sum: i64, $($x: i32),+) -> i64 {
            let (mut low, mut high) = ($sum as u32, ($sum >> 32) as i32);
            // SAFETY: the instruction reads and writes only the registers that it names.
            unsafe {
                core::arch::asm!(
                    env!("MISFIT_ALLOW_DSP"), $assembly, inout(reg) low, inout(reg) high, $($x = in(reg) $x,)+
                    options(pure, nomem, nostack, preserves_flags),
                );
            }
            i64::from(high) << 32 | i64::from(low)
        }
    };
    (#[$doc:meta] $name:ident($($x:ident),+) = $assembly:literal or $twin:expr) => {
        #[$doc]
        #[inline(always)]
        pub fn $name($($x: i32),+) -> i32 {
            let result;
            // SAFETY: as above. Only a sum that overflows, and none does, sets a flag.
            unsafe {
                core::arch::asm!(
                    env!("MISFIT_ALLOW_DSP"), $assembly, lateout(reg) result, $($x = in(reg) $x,)+
                    options(pure, nomem, nostack, preserves_flags),
                );
            }
            result
        }
    };
}

instruction! {
    /// ⌊`value` × the high half of `halves` / 2¹⁶⌋
    times_high(value, halves) = "smulwt {}, {value}, {halves}" or {
        if cfg!(not(any(kernel = "thumb1", test))) {
            return ((i64::from(value) * i64::from(halves & !0xffff)) >> 32) as i32;
        }
        // In two parts, since a Cortex-M0 has no 64-bit product. Tests take this path too.
        high(value) * high(halves) + (((value & 0xffff) * high(halves)) >> 16)
    }
}

instruction! {
    /// ⌊`value` × the low half of `halves` / 2¹⁶⌋
    times_low(value, halves) = "smulwb {}, {value}, {halves}" or times_high(value, halves << 16)
}

instruction! {
    /// `sum` + [`times_high`]
    add_times_high(sum, value, halves) = "smlawt {}, {value}, {halves}, {sum}"
        or sum + times_high(value, halves)
}

instruction! {
    /// `sum` + [`times_low`]
    add_times_low(sum, value, halves) = "smlawb {}, {value}, {halves}, {sum}"
        or sum + times_low(value, halves)
}

instruction! {
    /// `sum` + `a` × `b` / 2³², rounded to nearest
    add_top_word(sum, a, b) = "smmlar {}, {a}, {b}, {sum}"
        or sum.wrapping_add(((i64::from(a) * i64::from(b) + (1 << 31)) >> 32) as i32)
}

instruction! {
    /// `sum` + the product of the low halves + the product of the high halves
    add_dot(sum, a, b) = "smlad {}, {a}, {b}, {sum}" or sum + low(a) * low(b) + high(a) * high(b)
}

instruction! {
    /// `sum` + `a`²
    add_square(sum: i64, a) = "smlal {}, {}, {a}, {a}" or {
        if cfg!(not(any(kernel = "thumb1", test))) {
            return sum + i64::from(a) * i64::from(a);
        }
        // In parts, since a Cortex-M0 has no 64-bit product. Tests take this path too.
        let (high, low) = (high(a), a & 0xffff);
        let ends = i64::from(high * high) << 32 | i64::from(low as u32 * low as u32);
        sum + ends + (i64::from(high * low) << 17)
    }
}

instruction! {
    /// `sum` + `a` × `b`
    add_product(sum: i64, a, b) = "smlal {}, {}, {a}, {b}" or sum + i64::from(a) * i64::from(b)
}

instruction! {
    /// The same without signs
    add_unsigned_product(sum: i64, a, b) = "umlal {}, {}, {a}, {b}"
        or sum.wrapping_add((u64::from(a as u32) * u64::from(b as u32)) as i64)
}

#[cfg(not(has_dsp))]
#[inline(always)]
fn low(halves: i32) -> i32 {
    (halves as i16).into()
}

#[cfg(not(has_dsp))]
#[inline(always)]
fn high(halves: i32) -> i32 {
    halves >> 16
}
