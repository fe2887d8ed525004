//! The table of C libraries that `misfit` carries. `cargo xtask images` rebuilds them.

use anyhow::{Context, Result};
use misfit_core::internals::network::Layout;

use super::{File, Plan};
use crate::model::ModelFile;
use crate::plan::Cpu;

/// A CPU and float ABI that has a library.
#[derive(Debug)]
pub struct Target {
    /// What `--target` calls it.
    pub name: &'static str,
    /// The chips that it suits.
    pub chips: &'static str,
    /// GCC's flags for one of them.
    pub flags: &'static str,
    /// The packing that its tuned kernel reads. The portable kernel reads any.
    pub packing: Option<Cpu>,
    /// What a program's compiler must say of its CPU, as conditions for the preprocessor.
    needs: &'static [&'static str],
    pub(super) archive: &'static [u8],
}

// These macros are in Arm's C Language Extensions, and in RISC-V's C API.
const CORTEX_M: &str = "defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'";
const SOFT: &str = "!defined(__ARM_PCS_VFP)";
const HARD: &str = "defined(__ARM_PCS_VFP)";
const THUMB_2: &str = "__ARM_ARCH_ISA_THUMB >= 2";
const DSP: &str = "defined(__ARM_FEATURE_DSP)";
const V8: &str = "__ARM_ARCH >= 8";
/// With floats, and an FPU that has doubles.
const HELIUM: &str = "defined(__ARM_FEATURE_MVE) && __ARM_FEATURE_MVE == 3 && (__ARM_FP & 8)";
const RV32IMC: &str = "defined(__riscv_mul) && defined(__riscv_compressed) && __riscv_xlen == 32";
const ILP32: &str = "defined(__riscv_float_abi_soft) && !defined(__riscv_32e)";

macro_rules! target {
    ($name:literal, $needs:expr, $packing:expr, $chips:literal, $flags:literal) => {
        Target {
            name: $name,
            chips: $chips,
            flags: $flags,
            packing: $packing,
            needs: &$needs,
            archive: include_bytes!(concat!("../../libraries/", $name, ".a")),
        }
    };
}

/// Every one.
pub static TARGETS: [Target; 8] = [
    target!(
        "cortex-m0",
        [CORTEX_M, SOFT],
        Some(Cpu::M0),
        "Cortex-M0, M0+ and M23",
        "-mcpu=cortex-m0 -mthumb"
    ),
    target!("cortex-m3", [CORTEX_M, THUMB_2, SOFT], None, "Cortex-M3", "-mcpu=cortex-m3 -mthumb"),
    target!(
        "cortex-m4",
        [CORTEX_M, DSP, SOFT],
        Some(Cpu::M4),
        "Cortex-M4 and M7, with the soft or softfp float ABI",
        "-mcpu=cortex-m4 -mthumb -mfloat-abi=soft"
    ),
    target!(
        "cortex-m4f",
        [CORTEX_M, DSP, HARD],
        Some(Cpu::M4),
        "Cortex-M4 and M7, with the hard float ABI",
        "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16"
    ),
    target!(
        "cortex-m33",
        [CORTEX_M, V8, DSP, SOFT],
        Some(Cpu::M4),
        "Cortex-M33 with DSP, with the soft or softfp float ABI",
        "-mcpu=cortex-m33 -mthumb -mfloat-abi=soft"
    ),
    target!(
        "cortex-m33f",
        [CORTEX_M, V8, DSP, HARD],
        Some(Cpu::M4),
        "Cortex-M33 with DSP, with the hard float ABI",
        "-mcpu=cortex-m33 -mthumb -mfloat-abi=hard -mfpu=fpv5-sp-d16"
    ),
    target!(
        "cortex-m55",
        [CORTEX_M, HARD, HELIUM],
        Some(Cpu::M55),
        "Cortex-M55 and M85 with Helium and an FPU, with the hard float ABI",
        "-mcpu=cortex-m55 -mthumb -mfloat-abi=hard"
    ),
    target!(
        "rv32imc",
        [RV32IMC, ILP32],
        Some(Cpu::M4),
        "32-bit RISC-V with the ilp32 ABI, such as the ESP32-C3",
        "-march=rv32imc -mabi=ilp32"
    ),
];

impl Target {
    /// The one with this name.
    pub fn named(name: &str) -> Result<&'static Self> {
        let target = TARGETS.iter().find(|target| target.name == name);
        target.with_context(|| format!("there is no library for {name}"))
    }

    /// The usual one for the CPU that a model is packed for.
    pub fn suiting(file: &ModelFile) -> Result<&'static Self> {
        Self::named(match packing_of(file).unwrap_or_default() {
            Cpu::M0 => "cortex-m0",
            Cpu::M4 => "cortex-m4f",
            Cpu::M55 => "cortex-m55",
        })
    }

    /// The flash that the least program for this model takes beside the model itself.
    pub fn code_bytes(&self, file: &ModelFile) -> Result<usize> {
        Plan::of(file)?.code_bytes(self.archive)
    }

    /// The preprocessor's condition for a CPU that runs its code.
    pub(super) fn condition(&self) -> String {
        self.needs.join(" && ")
    }

    /// `misfit.h`, which stops a build for a CPU that the library would fault on.
    pub(super) fn header(&self) -> File {
        let (Self { name, chips, .. }, condition, mut file) = (self, self.condition(), header());
        let guard = format!(
            "\n#if defined(__GNUC__) && (defined(__arm__) || defined(__riscv)) && !({condition})\n\
             #error \"this libmisfit.a is for {name} ({chips}); export again with the --target \
             for your CPU and float ABI\"\n#endif\n"
        );
        file.bytes.extend(guard.bytes());
        file
    }

    /// `libmisfit.a`.
    pub(super) fn library(&self) -> File {
        File::new("libmisfit.a", self.archive)
    }
}

/// `misfit.h`, as it was when the libraries were built.
pub(super) fn header() -> File {
    File::new("misfit.h", include_str!("../../libraries/misfit.h"))
}

/// The CPU that a model's weights are packed for.
pub fn packing_of(file: &ModelFile) -> Option<Cpu> {
    let network = file.contents().network;
    let mut layers = network.encoder.iter().chain(network.decoder.iter());
    Some(match layers.find_map(|layer| layer.shape())?.layout {
        Layout::Thumb1 => Cpu::M0,
        Layout::Dsp | Layout::DspBytes => Cpu::M4,
        Layout::Helium | Layout::HeliumBytes => Cpu::M55,
    })
}
