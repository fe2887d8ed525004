//! `misfit export`.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, ValueEnum};
use memchr::memmem;

use super::flags::size;
use super::warn;
use crate::export::{self, File, TARGETS, Target, arduino, c_project, decoder, model_source};
use crate::model::ModelFile;
use crate::output::{Guard, Kind, Output};
use crate::plan::Cpu;

/// Write a model for firmware in C or C++, with the library that runs it, or its LoRaWAN decoder
#[derive(Debug, clap::Args)]
#[command(
    group = ArgGroup::new("form").args(["folder", "arduino", "decoder"]).required(true),
    after_help = "Examples:\n  misfit export pump.misfit --c misfit --target cortex-m4f\n  \
                  misfit export pump.misfit --arduino pump.zip\n  misfit export pump.misfit --decoder pump.js"
)]
pub struct Args {
    /// The model file, which gives its name to the files and to what they declare
    model: PathBuf,
    /// The folder for NAME_model.h and NAME_model.c, made if need be
    #[arg(long = "c", value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Also write misfit.h, libmisfit.a and CMakeLists.txt, for this CPU
    #[arg(long, conflicts_with = "arduino", value_parser = target())]
    target: Option<&'static Target>,
    /// Write an Arduino library, for Cortex-M and RISC-V boards
    #[arg(long, value_name = "FILE.zip")]
    arduino: Option<PathBuf>,
    /// Warn if the model and its code take more flash than this, such as 32K
    #[arg(long, value_name = "SIZE", value_parser = size)]
    flash: Option<usize>,
    /// Write the JavaScript that decodes a packed verdict in The Things Stack or ChirpStack
    #[arg(long, value_name = "FILE.js", conflicts_with = "target")]
    decoder: Option<PathBuf>,
    #[command(flatten)]
    guard: Guard,
}

fn target() -> impl TypedValueParser<Value = &'static Target> {
    let values = TARGETS.iter().map(|target| PossibleValue::new(target.name).help(target.chips));
    PossibleValuesParser::new(values).try_map(|name| Target::named(&name))
}

/// What an export did.
#[derive(Default)]
pub struct Written {
    /// The files.
    pub paths: Vec<PathBuf>,
    /// Reasons to doubt them.
    pub warnings: Vec<String>,
}

pub(super) fn run(args: Args) -> Result<()> {
    let file = ModelFile::load(&args.model)?;
    let Written { paths, warnings } = write(&args, &file)?;
    warn(warnings);
    if let Some(packed) = args.arduino.and(export::packing_of(&file)) {
        eprintln!(
            "note: the model is packed for --cpu {}; a board with another kind of CPU gives the \
             same verdicts more slowly",
            flag_value(packed)
        );
    }
    Ok(paths.iter().try_for_each(|path| writeln!(io::stdout(), "{}", path.display()))?)
}

/// Exports a model, to which the path in `args` only gives its name.
pub fn write(args: &Args, file: &ModelFile) -> Result<Written> {
    let mut written = Written::default();
    args.folder.iter().try_for_each(|folder| write_c(args, folder, file, &mut written))?;
    args.decoder.iter().try_for_each(|path| write_decoder(args, path, file, &mut written))?;
    args.arduino.iter().try_for_each(|path| write_arduino(args, path, file))?;
    if (args.folder.is_some() || args.arduino.is_some())
        && model_source::has_operators(&file.model())
    {
        written.warnings.push(
            "a call with this network takes up to 1,280 bytes of stack, which is more than an UNO R4 \
             or Zephyr's main thread has; give it a larger stack there"
                .into(),
        );
    }
    args.flash.iter().try_for_each(|&flash| check_flash(args, flash, file, &mut written))?;
    written.paths.extend([&args.decoder, &args.arduino].into_iter().flatten().cloned());
    Ok(written)
}

fn check_flash(args: &Args, flash: usize, model: &ModelFile, written: &mut Written) -> Result<()> {
    let target = args.target.map_or_else(|| Target::suiting(model), Ok)?;
    let (own, code) = (model.bytes().len(), target.code_bytes(model)?);
    written.warnings.extend((own + code > flash).then(|| {
        format!(
            "the model takes {own} bytes and its code {code} on {}, which is {} more than --flash; \
             train it with a smaller --flash or fewer --features",
            target.name,
            own + code - flash
        )
    }));
    Ok(())
}

fn write_c(args: &Args, folder: &Path, model: &ModelFile, written: &mut Written) -> Result<()> {
    fs::create_dir_all(folder)
        .with_context(|| format!("cannot make the folder {}", folder.display()))?;
    let mut files = model_source::files(&args.model, model)?;
    for path in files.iter().map(|file| folder.join(&file.name)) {
        let old = fs::read_to_string(&path).unwrap_or_default();
        ensure!(
            args.guard.force || !model_source::is_of_another_model(&old, &args.model),
            "{} holds a model with another file name and would be lost; rename {}, or give --force",
            path.display(),
            args.model.display()
        );
    }
    let (name, mut models) = (model_source::identifier(&args.model), models_in(folder)?);
    files.extend(args.target.into_iter().flat_map(|target| c_project::files(target, &name)));
    models.insert(name);
    let list = c_project::cmake_lists(&models);
    let has_list = fs::read(folder.join(&list.name)).is_ok_and(|old| list.could_be(&old));
    files.extend((args.target.is_some() || has_list).then_some(list));
    let output = |file: &File| {
        let could_write = &|start: &[u8]| file.could_be(start);
        let kind = Kind { name: "from `misfit export`", could_write };
        args.guard.output(&folder.join(&file.name), kind, [&args.model])
    };
    write_all_or_none(&files.iter().map(output).collect::<Result<Vec<_>>>()?, &files)?;

    if let Some(Target { name, packing: Some(wanted), .. }) = args.target {
        let other = export::packing_of(model).filter(|packed| packed != wanted);
        written.warnings.extend(other.map(|packed| {
            format!(
                "the model is packed for --cpu {}, so on {name} it gives the same verdicts more \
                 slowly; train it again with --cpu {}",
                flag_value(packed),
                flag_value(*wanted)
            )
        }));
    }
    written.paths.extend(files.iter().map(|file| folder.join(&file.name)));
    Ok(())
}

/// Nested, so that a file that cannot be written leaves the old header with the old library.
fn write_all_or_none(outputs: &[Output], files: &[File]) -> Result<()> {
    let ([output, other_outputs @ ..], [file, other_files @ ..]) = (outputs, files) else {
        return Ok(());
    };
    output.write_with(|out| {
        out.write_all(&file.bytes)?;
        out.flush()?;
        write_all_or_none(other_outputs, other_files)
    })
}

/// The C names of the models that earlier exports left in a folder.
fn models_in(folder: &Path) -> Result<BTreeSet<String>> {
    let is_exported = |text: Vec<u8>| text.starts_with(model_source::NOTICE.as_bytes());
    let mut names = BTreeSet::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = model_source::identifier(&path);
        if path.ends_with(format!("{name}.c")) && fs::read(&path).is_ok_and(is_exported) {
            names.insert(name);
        }
    }
    Ok(names)
}

fn write_arduino(args: &Args, path: &Path, model: &ModelFile) -> Result<()> {
    let could_write = &|start: &[u8]| {
        start.starts_with(b"PK") && memmem::find(start, arduino::NOTICE.as_bytes()).is_some()
    };
    let kind = Kind { name: "an Arduino library from `misfit export`", could_write };
    args.guard.output(path, kind, [&args.model])?.write(&arduino::library(&args.model, model)?)
}

fn write_decoder(args: &Args, path: &Path, model: &ModelFile, written: &mut Written) -> Result<()> {
    let file = decoder::file(&model.model());
    let kind =
        Kind { name: "a decoder from `misfit export`", could_write: &|it| file.could_be(it) };
    args.guard.output(path, kind, [&args.model])?.write(&file.bytes)?;
    if file.bytes.len() > decoder::MOST_BYTES {
        written.warnings.push(
            "with so many names it is over the 40 KB that The Things Stack takes; train with fewer features".into(),
        );
    }
    Ok(())
}

fn flag_value(cpu: Cpu) -> String {
    cpu.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}
