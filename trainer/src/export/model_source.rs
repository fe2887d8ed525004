//! A model as a C array, with a header that states its sizes.

use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use deunicode::deunicode;
use misfit_core::Model;

use super::{File, Plan};
use crate::model::ModelFile;

/// The first line of both files.
pub const NOTICE: &str = "/* Written by `misfit export`; do not edit. */";

/// How their second line starts.
const ORIGIN: &str = "/* The model is ";

/// `NAME.h` and `NAME.c`, which declare and define the array of the model that is kept at `path`.
pub fn files(path: &Path, file: &ModelFile) -> Result<Vec<File>> {
    let (name, plan) = (&identifier(path), &Plan::of(file)?);
    let mut h = Vec::from(format!("{NOTICE}\n{}\n", origin(path)));
    let mut c = h.clone();
    header(&mut h, name, &file.model(), file.bytes().len(), plan)?;
    source(&mut c, name, file, plan)?;
    Ok(vec![File::new(format!("{name}.h"), h), File::new(format!("{name}.c"), c)])
}

/// Whether an exported file came from a model that is not named as the one at `path` is. Two names
/// can give one [`identifier`], as `pump-1` and `Pump 1` do.
pub fn is_of_another_model(text: &str, path: &Path) -> bool {
    text.lines().nth(1).is_some_and(|line| line.starts_with(ORIGIN) && line != origin(path))
}

/// A file's name holds no `/`, so it cannot end the comment.
fn origin(path: &Path) -> String {
    format!("{ORIGIN}{}. */", literal(&path.file_stem().unwrap_or_default().to_string_lossy()))
}

/// The name of the array and its files, in Latin letters. The suffix keeps it clear of keywords and
/// `misfit.h`.
pub fn identifier(model: &Path) -> String {
    let stem =
        deunicode(&model.file_stem().unwrap_or_default().to_string_lossy()).to_ascii_lowercase();
    let mut words = Vec::from_iter(stem.split(|c: char| !c.is_ascii_alphanumeric()));
    words.retain(|word| !word.is_empty());
    if words.first().is_some_and(|word| word.starts_with(|c: char| c.is_ascii_digit())) {
        words.insert(0, "the");
    }
    if words.last() != Some(&"model") {
        words.push("model");
    }
    words.join("_")
}

/// Whether its network is more than dense layers, and so needs more stack.
pub fn has_operators(model: &Model) -> bool {
    let network = &misfit_core::internals::contents(model).network;
    network.encoder.are_operators() || network.decoder.are_operators()
}

fn header(
    out: &mut dyn Write,
    name: &str,
    model: &Model,
    len: usize,
    plan: &Plan,
) -> io::Result<()> {
    let (count, names) =
        (model.feature_count(), Vec::from_iter(model.channel_names().map(literal)));
    let float = |value: f32| format!("{value:?}f");
    let stack = match has_operators(model) {
        true => "MISFIT_CONVOLUTION_STACK_BYTES",
        false => "MISFIT_STACK_BYTES",
    };
    let macros = [
        ("ID", "The file's CRC-32", format!("{:#010x}u", model.id())),
        ("BYTES", "The size of the array", len.to_string()),
        ("RAM_BYTES", "For MISFIT_MEMORY_WORDS", model.ram_bytes().to_string()),
        ("BASELINE_BYTES", "For misfit_store and misfit_restore", (4 * (count + 2)).to_string()),
        (
            "LEARNING_RAM_BYTES",
            "RAM_BYTES, with room for misfit_learn",
            model.learning_ram_bytes().to_string(),
        ),
        (
            "LEARNING_BASELINE_BYTES",
            "BASELINE_BYTES, likewise",
            model.max_baseline_bytes().to_string(),
        ),
        ("STACK_BYTES", "For a call, on top of its caller's", stack.into()),
        ("CHANNEL_COUNT", "The readings in one sample", model.channel_count().to_string()),
        ("CHANNEL_NAMES", "In the order to push them", format!("{{{}}}", names.join(", "))),
        ("RATE_HZ", "The sample rate, or 0", float(model.rate_hz().unwrap_or(0.0))),
        ("FULL_SCALE", "The sensor's range, or 0", float(model.full_scale().unwrap_or(0.0))),
        ("WINDOW", "The samples in a window", model.window().to_string()),
        ("HOP", "The samples from one verdict to the next", model.hop().to_string()),
        ("FEATURE_COUNT", "For misfit_decode", count.to_string()),
        ("CODE_LEN", "For misfit_encode", model.code_len().to_string()),
        ("CODE_STEP", "The real number that one count of a code is", float(model.code_step())),
    ];
    let prefix = name.to_ascii_uppercase();
    writeln!(out, "#ifndef {prefix}_H\n#define {prefix}_H\n\n#include <stdint.h>\n")?;
    for (suffix, meaning, value) in macros {
        if value != "{}" {
            writeln!(out, "/* {meaning}. */\n#define {prefix}_{suffix} {value}")?;
        }
    }
    let declarations =
        String::from_iter(plan.kernels.iter().map(|it| format!("void {it}(void *);\n")));
    let mut calls =
        String::from_iter(plan.kernels.iter().map(|it| format!("    {it}(kernels);\n")));
    if calls.is_empty() {
        calls += "    (void)kernels;\n";
    }
    let words = plan.words.len();
    writeln!(
        out,
        r#"
/* Builds a detector in `memory`, as misfit_load does, and links only the code that this model runs. */
#define {prefix}_LOAD(memory, memory_bytes, detector) \
    misfit_load_plan({prefix}_PLAN, memory, memory_bytes, detector)
#define {prefix}_PLAN {name}, {name}_plan, {name}_link

#ifdef __cplusplus
extern "C" {{
#endif

/* The model file. */
extern const uint8_t {name}[{prefix}_BYTES];

/* What {prefix}_LOAD needs beside it. */
extern const uint32_t {name}_plan[{words}];
{declarations}
static inline void {name}_link(void *kernels) {{
{calls}}}

#ifdef __cplusplus
}}
#endif

#endif"#
    )
}

fn source(out: &mut dyn Write, name: &str, file: &ModelFile, plan: &Plan) -> io::Result<()> {
    let (prefix, id) = (name.to_ascii_uppercase(), file.model().id());
    writeln!(
        out,
        r##"#include "{name}.h"

#if {prefix}_ID != {id:#010x}u
#error "{name}.h belongs to another model; export it again"
#endif

/* The kernels read weights a word at a time. */
#if defined(__cplusplus)
alignas(4)
#elif defined(__GNUC__)
__attribute__((aligned(4)))
#else
_Alignas(4)
#endif
const uint8_t {name}[{prefix}_BYTES] = {{"##
    )?;
    for line in file.bytes().chunks(16) {
        let bytes = Vec::from_iter(line.iter().map(|byte| format!("{byte:#04x},")));
        writeln!(out, "    {}", bytes.join(" "))?;
    }
    writeln!(out, "}};\n\nconst uint32_t {name}_plan[{}] = {{", plan.words.len())?;
    for line in plan.words.chunks(8) {
        let words = Vec::from_iter(line.iter().map(|word| format!("{word:#x}u,")));
        writeln!(out, "    {}", words.join(" "))?;
    }
    writeln!(out, "}};")
}

/// A user's text as a C string. Octal escapes end by themselves, and `?` could begin a trigraph.
fn literal(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", String::from_iter(text.bytes().map(escape)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_file_name_gives_an_identifier() {
        let names =
            ["a/Pump #2.misfit", "model.misfit", "int", "3-axis.bin", "насос.misfit", "_x_"];
        let expected =
            ["pump_2_model", "model", "int_model", "the_3_axis_model", "nasos_model", "x_model"];
        assert_eq!(names.map(|name| identifier(name.as_ref())), expected);
    }
}
