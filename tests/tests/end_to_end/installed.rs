//! misfit as its users get it: from git, from packages, and as a firmware's dependency.

use std::env;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use misfit_tests::signals;
use xshell::{Shell, cmd};
use xtask::cross::Cpu;
use xtask::setup::{self, Program};
use xtask::workspace;

const CARGO: &str = env!("CARGO");
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// One test, so that the second install finds the dependencies that the first has built.
#[test]
#[ignore = "slow: `cargo xtask release installed` runs it"]
fn misfit_works_with_its_source_gone_after_either_kind_of_install() -> Result<()> {
    setup::programs(&[Program::QEMU])?;
    let (sh, kept) = (Shell::new()?, workspace::output_dir("installed")?);
    // With a new name each time, or cargo would take its build of an earlier commit for current.
    let (source, installed) = (tempfile::tempdir()?, sh.create_temp_dir()?);
    let (from, to) = (source.path(), installed.path());
    sh.change_dir(from);
    sh.set_var("CARGO_HOME", cargo_home(&kept)?);
    sh.set_var("CARGO_TARGET_DIR", kept.join("target"));
    // What is under test is what gets packed, and optimising would take minutes.
    for (setting, value) in [("OPT_LEVEL", "0"), ("LTO", "off"), ("CODEGEN_UNITS", "16")] {
        sh.set_var(format!("CARGO_PROFILE_RELEASE_{setting}"), value);
    }

    commit_working_tree(&sh)?;
    let url = format!("file://{}/misfit.git", from.display());
    cmd!(sh, "{CARGO} install --quiet --locked --git {url} misfit-trainer --root {to}/git")
        .run()?;

    let trainer = package_and_unpack(&sh, &kept.join("target/package"))?;
    cmd!(sh, "{CARGO} install --quiet --locked --path {trainer} --root {to}/package").run()?;

    sh.change_dir(to);
    sh.remove_path(from)?;
    sh.remove_path(kept.join("home/git"))?;
    for kind in ["git", "package"] {
        use_it(&to.join(kind).join("bin/misfit")).context(kind)?;
    }
    Ok(())
}

/// A home for cargo with the real one's settings and crates, whose git checkouts can be deleted.
fn cargo_home(parent: &Path) -> Result<PathBuf> {
    let default = || Some(env::home_dir()?.join(".cargo"));
    let real = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(default).context("no home")?;
    let home = parent.join("home");
    fs::create_dir_all(&home)?;
    for name in ["config.toml", "registry"] {
        if real.join(name).exists() && !home.join(name).exists() {
            symlink(real.join(name), home.join(name))?;
        }
    }
    Ok(home)
}

/// Makes `misfit.git` from the project as it is now, committed or not.
fn commit_working_tree(sh: &Shell) -> Result<()> {
    let root = workspace::root();
    cmd!(sh, "git init --quiet --bare misfit.git").run()?;
    let git = || cmd!(sh, "git --git-dir=misfit.git --work-tree={root}");
    git().args(["add", "--all"]).run()?;
    let author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
    Ok(git().args(author).args(["commit", "--quiet", "--no-gpg-sign", "-m", "test"]).run()?)
}

/// Gives the folder of the unpacked trainer, which takes the other crates from their packages.
fn package_and_unpack(sh: &Shell, packages: &Path) -> Result<String> {
    cmd!(sh, "git clone --quiet misfit.git checkout").run()?;
    let all = ["-p", "misfit-core", "-p", "misfit-recordings", "-p", "misfit-trainer"];
    cmd!(sh, "{CARGO} package --quiet --no-verify --manifest-path checkout/Cargo.toml {all...}")
        .run()?;
    sh.remove_path("checkout")?;

    let [core, recordings, trainer] =
        ["core", "recordings", "trainer"].map(|name| format!("misfit-{name}-{VERSION}"));
    for package in [&core, &recordings, &trainer] {
        // With today's date on its files, or cargo would take an earlier build for current.
        cmd!(sh, "tar -xmzf {packages}/{package}.crate").run()?;
        for (file, words) in [("LICENSE-MIT", "Permission is"), ("LICENSE-APACHE", "Version 2.0")] {
            assert!(sh.read_file(Path::new(package).join(file))?.contains(words));
        }
    }
    assert!(sh.path_exists(Path::new(&core).join("src/pump.misfit")), "the examples need it");
    let patch = format!(
        "[patch.crates-io]\nmisfit-core.path = '{core}'\nmisfit-recordings.path = '{recordings}'"
    );
    sh.write_file(".cargo/config.toml", patch)?;
    cmd!(sh, "{CARGO} update --quiet --workspace --manifest-path {trainer}/Cargo.toml").run()?;
    Ok(trainer)
}

fn use_it(misfit: &Path) -> Result<()> {
    let sh = Shell::new()?;
    let anywhere = sh.create_temp_dir()?;
    sh.change_dir(anywhere.path());
    sh.write_file("normal.csv", signals::csv("x,y,z", signals::vibration(8000, 25.0, 1)))?;
    sh.write_file("faster.csv", signals::csv("x,y,z", signals::vibration(600, 70.0, 2)))?;

    cmd!(sh, "{misfit} train normal.csv --rate 200 --window 64 --kind pca -o pump.misfit")
        .read()?;
    let scores = cmd!(sh, "{misfit} score pump.misfit faster.csv").read()?;
    assert!(scores.lines().last().is_some_and(|line| line.contains(",1,1,")), "{scores}");
    for cpu in Cpu::ALL.map(Cpu::name) {
        assert_eq!(cmd!(sh, "{misfit} emulate pump.misfit faster.csv --cpu {cpu}").read()?, scores);
    }

    cmd!(sh, "{misfit} flash pump.misfit -o pump.hex").read()?;
    let mut image = Vec::new();
    for record in ihex::Reader::new(&sh.read_file("pump.hex")?) {
        if let ihex::Record::Data { value, .. } = record? {
            image.extend(value);
        }
    }
    let model = sh.read_binary_file("pump.misfit")?;
    assert!(image.len() > model.len() + 10_000, "the image has no firmware");
    assert!(image.windows(model.len()).any(|bytes| bytes == model), "the image has no model");
    Ok(())
}

/// What a board's support crates would give the README's `watch`.
const BOARD: &str = r#"
#[unsafe(no_mangle)]
extern "C" fn _start() {
    use core::hint::black_box;
    _ = black_box(watch(|| black_box([0.0; 3]), |on| _ = black_box(on)));
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
"#;

#[test]
#[ignore = "slow: `cargo xtask release installed` runs it"]
fn a_new_firmware_crate_builds_from_the_readme() -> Result<()> {
    let (sh, root, target) = (Shell::new()?, workspace::root(), Cpu::M4.target());
    setup::rust_target(target)?;
    let readme = sh.read_file(root.join("README.md"))?;
    let snippet = readme.split("```rust\n").nth(1).and_then(|rest| rest.split("```").next());
    let snippet = snippet.context("the README has no Rust")?;

    let folder = sh.create_temp_dir()?;
    sh.change_dir(folder.path());
    cmd!(sh, "{CARGO} init --quiet --vcs none --name pump").run()?;
    // The versions that are known to be at hand.
    sh.copy_file(root.join("Cargo.lock"), ".")?;
    for part in ["core", "embed"] {
        cmd!(sh, "{CARGO} add --quiet --offline --path {root}/{part}").run()?;
    }
    sh.copy_file(root.join("core/src/pump.misfit"), "src")?;
    sh.write_file("src/main.rs", format!("#![no_std]\n#![no_main]\n{snippet}{BOARD}"))?;

    let built = workspace::output_dir("readme")?;
    cmd!(sh, "{CARGO} build --quiet --offline --release --target {target} --target-dir {built}")
        .env_remove("RUSTFLAGS")
        .run()?;
    let firmware = sh.read_binary_file(built.join(target).join("release/pump"))?;
    let model = sh.read_binary_file("src/pump.misfit")?;
    assert!(firmware.windows(model.len()).any(|bytes| bytes == model));
    Ok(())
}
