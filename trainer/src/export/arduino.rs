//! An Arduino library, as the ZIP file that the IDE installs.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use flate2::Compression;
use flate2::write::DeflateEncoder;
use rawzip::{CompressionMethod, ZipArchiveWriter};

use super::{File, Target, assembly, model_source, target};
use crate::model::ModelFile;

/// The first line of the first file, which is left uncompressed so that an earlier export is known by it.
pub const NOTICE: &str = "# Written by `misfit export`";

/// The libraries to choose from, the best first. Later CPUs run the Cortex-M4's.
const TARGETS: [&str; 5] = ["cortex-m4f", "cortex-m4", "cortex-m3", "cortex-m0", "rv32imc"];

const TEMPLATES: [(&str, &str); 5] = [
    ("library.properties", include_str!("templates/library.properties")),
    ("src/MisfitApp.h", include_str!("templates/MisfitApp.h")),
    ("src/MisfitDetector.h", include_str!("templates/MisfitDetector.h")),
    ("examples/Watch/Watch.ino", include_str!("templates/Watch.ino")),
    ("examples/DetectorOnly/DetectorOnly.ino", include_str!("templates/DetectorOnly.ino")),
];

/// The library of the model that is kept at `path`. Both have the same name in C.
pub fn library(path: &Path, model: &ModelFile) -> Result<Vec<u8>> {
    let name = &*model_source::identifier(path);
    let values = [
        ("model", name),
        ("MODEL", &name.to_ascii_uppercase()),
        ("version", env!("CARGO_PKG_VERSION")),
    ];
    let mut files =
        Vec::from(TEMPLATES.map(|(path, text)| File::from_template(path, text, &values)));
    let sources = model_source::files(path, model)?.into_iter().chain([target::header()]);
    files.extend(sources.map(|file| File::new(format!("src/{}", file.name), file.bytes)));
    files.push(File::new("src/misfit.c", source()?));
    zip(name, &files)
}

/// The C library as source. Each builder has a rule of its own for picking a precompiled archive, or
/// none, but all of them compile a C file with the board's flags.
fn source() -> Result<String> {
    let mut text = format!("{}\n", model_source::NOTICE);
    text += "/* The code of libmisfit.a for each CPU. The compiler's own macros choose one. */\n";
    for (index, name) in TARGETS.into_iter().enumerate() {
        let (target, word) = (Target::named(name)?, if index == 0 { "if" } else { "elif" });
        text += &format!("#{word} {}\n/* {name} */\n__asm__(\n", target.condition());
        for line in assembly::of_archive(target.archive)? {
            text += &format!("\"{}\\n\"\n", line.replace('"', "\\\""));
        }
        text += ");\n";
    }
    Ok(text + "#else\n#error \"" + UNSUPPORTED + "\"\n#endif\n")
}

const UNSUPPORTED: &str = "misfit needs a Cortex-M, or a RISC-V with the ilp32 ABI. AVR and Xtensa \
    (ESP32, -S2, -S3, ESP8266) are not supported.";

fn zip(folder: &str, files: &[File]) -> Result<Vec<u8>> {
    let mut archive = ZipArchiveWriter::new(Vec::new());
    for File { name, bytes } in files {
        let has_notice = bytes.starts_with(NOTICE.as_bytes());
        let level = if has_notice { Compression::none() } else { Compression::default() };
        let path = format!("{folder}/{name}");
        let (mut entry, checksum) = archive
            .new_file(path.as_str())
            .compression_method(CompressionMethod::DEFLATE)
            .start()?;
        let mut writer = checksum.wrap(DeflateEncoder::new(&mut entry, level));
        writer.write_all(bytes)?;
        let (encoder, descriptor) = writer.finish()?;
        encoder.finish()?;
        entry.finish(descriptor)?;
    }
    Ok(archive.finish()?)
}
