//! Makes `libmisfit.a` export the `misfit_*` functions and nothing else.
//!
//! Rustc puts its own `sinf`, `memcpy` and soft-float routines into every static library, and has
//! no setting against it. A linker takes the first definition that it meets, so these would replace
//! the C library's in the whole program. Here the library is linked into one object, with the few
//! such routines that it calls, and their symbols are made local. Both tools come with rustc.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use object::FileKind;
use object::read::archive::ArchiveFile;

/// Writes the archive `input`, which holds ELF objects, to `output` with its other symbols local.
/// An `output` that is already right is left alone, so that nothing is linked again.
pub fn localize(input: &Path, output: &Path) -> io::Result<()> {
    write_archive(&[("misfit.o", extract(input, "misfit_", output)?)], output)
}

/// One object with the functions of `input` whose names start with `prefix`, and all that they need.
/// It is made beside `output`.
pub fn extract(input: &Path, prefix: &str, output: &Path) -> io::Result<Vec<u8>> {
    let archive = fs::read(input)?;
    let functions = exported_functions(&archive, prefix)
        .ok_or_else(|| io::Error::other("it is no build of misfit-capi for an ELF target"))?;
    let draft = output.with_added_extension("draft");

    run(rust_tool("rust-lld")?
        .args(["-flavor", "gnu", "--relocatable", "--gc-sections"])
        // Each function keeps a section of its own, which the program's link can drop.
        .args(["--unique", "--force-group-allocation"])
        .args(functions.iter().map(|name| format!("--undefined={name}")))
        .args([input, "-o".as_ref(), &draft]))?;

    // A PC needs this note to keep its stack from being executable. Newlib has none, and GNU ld
    // warns of a mixture.
    let is_device = FileKind::parse(&*fs::read(&draft)?) == Ok(FileKind::Elf32);
    let stack_note = is_device.then_some("--remove-section=.note.GNU-stack");
    run(rust_tool("rust-objcopy")?
        .args(["--wildcard", &format!("--keep-global-symbol={prefix}*"), "--strip-unneeded"])
        // Bitcode for LTO, and tables for unwinding, which nothing here does.
        .args(["--remove-section=.llvm*", "--remove-section=.ARM.ex*", "--remove-section=.comment"])
        .args(stack_note)
        .arg(&draft))?;
    let object = fs::read(&draft)?;
    fs::remove_file(draft).map(|()| object)
}

/// Writes named `objects` as an archive, unless `output` holds just that already.
pub fn write_archive(objects: &[(&str, Vec<u8>)], output: &Path) -> io::Result<()> {
    let mut members = ar::Builder::new(Vec::new());
    // Objcopy fills this empty index in.
    for (name, contents) in [("", vec![0; 4])].iter().chain(objects) {
        let header = ar::Header::new(format!("{name}/").into(), contents.len() as u64);
        members.append(&header, &contents[..])?;
    }
    let draft = output.with_added_extension("draft");
    fs::write(&draft, members.into_inner()?)?;
    run(rust_tool("rust-objcopy")?.arg(&draft))?;

    if fs::read(output).ok() == Some(fs::read(&draft)?) {
        fs::remove_file(draft)
    } else {
        fs::rename(draft, output)
    }
}

fn exported_functions<'a>(archive: &'a [u8], prefix: &str) -> Option<Vec<&'a str>> {
    let symbols = ArchiveFile::parse(archive).ok()?.symbols().ok()??;
    let names = symbols.filter_map(|symbol| str::from_utf8(symbol.ok()?.name()).ok());
    Some(Vec::from_iter(names.filter(|name| name.starts_with(prefix)))).filter(|f| !f.is_empty())
}

fn rust_tool(name: &str) -> io::Result<Command> {
    let ask_rustc = |what| -> io::Result<PathBuf> {
        let rustc = env::var_os("RUSTC").unwrap_or("rustc".into());
        Ok(run(Command::new(rustc).args(["--print", what]))?.trim().into())
    };
    let mut tool = Command::new(ask_rustc("target-libdir")?.with_file_name("bin").join(name));
    // Objcopy does not find LLVM's shared library by itself.
    let libraries = ask_rustc("sysroot")?.join("lib");
    tool.env("LD_LIBRARY_PATH", &libraries).env("DYLD_FALLBACK_LIBRARY_PATH", &libraries);
    Ok(tool)
}

fn run(command: &mut Command) -> io::Result<String> {
    let program = command.get_program().display().to_string();
    let failed = |cause| io::Error::other(format!("{program} failed: {cause}"));
    let output = command.output().map_err(|error| failed(error.to_string()))?;
    if !output.status.success() {
        return Err(failed(String::from_utf8_lossy(&output.stderr).into()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
