//! An Arduino library, as the ZIP file that the IDE installs.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use flate2::Compression;
use flate2::write::DeflateEncoder;
use rawzip::{CompressionMethod, ZipArchiveWriter};

use super::{File, Target, model_source, target};
use crate::model::ModelFile;

/// The first line of the first file, which is left uncompressed so that an earlier export is known by it.
pub const NOTICE: &str = "# Written by `misfit export`";

/// Each target's folders. Arduino's builder looks for an archive in `src/MCU/FPU-ABI`, after the
/// board's `build.mcu`, `-mfpu` and `-mfloat-abi`, and failing that in `src/MCU`.
const FOLDERS: [(&str, &[&str]); 7] = [
    ("cortex-m0", &["cortex-m0", "cortex-m0plus"]),
    ("cortex-m3", &["cortex-m3"]),
    ("cortex-m4", &["cortex-m4", "cortex-m7"]),
    (
        "cortex-m4f",
        &[
            "cortex-m4/fpv4-sp-d16-hard",
            "cortex-m7/fpv4-sp-d16-hard",
            "cortex-m7/fpv5-sp-d16-hard",
            "cortex-m7/fpv5-d16-hard",
        ],
    ),
    ("cortex-m33", &["cortex-m33"]),
    ("cortex-m33f", &["cortex-m33/fpv4-sp-d16-hard", "cortex-m33/fpv5-sp-d16-hard"]),
    ("rv32imc", &["esp32c3", "esp32c6", "esp32h2"]),
];

const TEMPLATES: [(&str, &str); 4] = [
    ("library.properties", include_str!("templates/library.properties")),
    ("src/MisfitDetector.h", include_str!("templates/MisfitDetector.h")),
    ("examples/LogData/LogData.ino", include_str!("templates/LogData.ino")),
    ("examples/Watch/Watch.ino", include_str!("templates/Watch.ino")),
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
    for (target, folders) in FOLDERS {
        let File { name, bytes } = Target::named(target)?.library();
        files.extend(folders.iter().map(|at| File::new(format!("src/{at}/{name}"), &*bytes)));
    }
    zip(name, &files)
}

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
