//! Programs from the system's package manager.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::workspace;

/// A program, and the packages that hold it.
#[derive(Clone, Copy)]
pub struct Program {
    /// A command that succeeds once it is installed.
    probe: &'static str,
    /// In the order of [`MANAGERS`].
    packages: [&'static str; 4],
}

impl Program {
    /// `qemu-system-arm`
    pub const QEMU: Self = Self {
        probe: "qemu-system-arm --version",
        packages: ["qemu-system-arm", "qemu-system-arm", "qemu-system-arm", "qemu"],
    };
    /// `qemu-system-riscv32`
    pub const QEMU_RISCV: Self = Self {
        probe: "qemu-system-riscv32 --version",
        packages: ["qemu-system-misc", "qemu-system-riscv", "qemu-system-riscv", "qemu"],
    };
    /// `arm-none-eabi-objdump` and its kin.
    pub const ARM_BINUTILS: Self = Self {
        probe: "arm-none-eabi-objdump --version",
        packages: [
            "binutils-arm-none-eabi",
            "arm-none-eabi-binutils-cs",
            "arm-none-eabi-binutils",
            "arm-none-eabi-binutils",
        ],
    };
    /// `arm-none-eabi-gcc`
    pub const ARM_GCC: Self = Self {
        probe: "arm-none-eabi-gcc --version",
        packages: [
            "gcc-arm-none-eabi libnewlib-arm-none-eabi",
            "arm-none-eabi-gcc-cs arm-none-eabi-newlib",
            "arm-none-eabi-gcc arm-none-eabi-newlib",
            "gcc-arm-embedded",
        ],
    };
    /// `riscv64-unknown-elf-gcc`, which builds for 32-bit chips too. Only Debian gives it that name.
    pub const RISCV_GCC: Self = Self {
        probe: "riscv64-unknown-elf-gcc --version",
        packages: ["gcc-riscv64-unknown-elf"; 4],
    };
    /// `clang` and its linker.
    pub const CLANG: Self = Self {
        probe: "clang --version && ld.lld --version",
        packages: ["clang lld", "clang lld", "clang lld", "llvm lld"],
    };
    /// `arduino-builder`, and `unzip` to give it a library.
    pub const ARDUINO_BUILDER: Self = Self {
        probe: "arduino-builder -version && unzip -v",
        packages: ["arduino-builder unzip"; 4],
    };
    /// `x86_64-w64-mingw32-gcc`, which links for Windows.
    pub const MINGW: Self = Self {
        probe: "x86_64-w64-mingw32-gcc --version",
        packages: ["gcc-mingw-w64-x86-64-win32", "mingw64-gcc", "mingw-w64-gcc", "mingw-w64"],
    };
    /// `wine`
    pub const WINE: Self =
        Self { probe: "wine --version", packages: ["wine wine64", "wine", "wine", "wine-stable"] };
    /// `cmake`
    pub const CMAKE: Self = Self { probe: "cmake --version", packages: ["cmake make"; 4] };
    /// Recordings of noise and of a voice, in `/usr/share/sounds/alsa`.
    pub const ALSA_SOUNDS: Self =
        Self { probe: "test -e /usr/share/sounds/alsa/Noise.wav", packages: ["alsa-utils"; 4] };
    /// `cppcheck`
    pub const CPPCHECK: Self = Self { probe: "cppcheck --version", packages: ["cppcheck"; 4] };
    /// `python3`, able to make virtual environments.
    pub const PYTHON: Self = Self {
        probe: "python3 -m ensurepip --version",
        packages: ["python3-venv", "python3", "python", "python"],
    };
    /// `mosquitto`, its clients, and `openssl` to make it a certificate.
    pub const MOSQUITTO: Self = Self {
        probe: "PATH=$PATH:/usr/sbin; command -v mosquitto && command -v mosquitto_sub && openssl version",
        packages: [
            "mosquitto mosquitto-clients openssl",
            "mosquitto openssl",
            "mosquitto openssl",
            "mosquitto openssl",
        ],
    };
    /// `node`
    pub const NODE: Self =
        Self { probe: "node --version", packages: ["nodejs", "nodejs", "nodejs", "node"] };
    /// `npm`
    pub const NPM: Self = Self { probe: "npm --version", packages: ["npm", "npm", "npm", "node"] };
    /// `shellcheck`
    pub const SHELLCHECK: Self = Self {
        probe: "shellcheck --version",
        packages: ["shellcheck", "ShellCheck", "shellcheck", "shellcheck"],
    };

    /// The name of its command, if that runs from any folder, as QEMU's do.
    fn relocatable(&self) -> Option<&'static str> {
        self.probe.split(' ').next().filter(|name| name.starts_with("qemu-"))
    }
}

struct Manager {
    name: &'static str,
    needs_root: bool,
    /// Brings the list of packages up to date, where installing does not.
    refresh: Option<&'static str>,
    /// Takes the packages. It asks nothing, so it must fail rather than remove one that conflicts.
    install: &'static str,
}

/// The place of Debian's among [`MANAGERS`].
const APT: usize = 0;

const MANAGERS: [Manager; 4] = [
    Manager {
        name: "apt-get",
        needs_root: true,
        refresh: Some("apt-get update -qq"),
        install: "apt-get install -qq -y --no-remove --no-install-recommends",
    },
    // It erases a conflict only with `--allowerasing`. By default it would also prefer a package
    // that makes an installed one obsolete.
    Manager {
        name: "dnf",
        needs_root: true,
        refresh: None,
        install: "dnf install -y --setopt=obsoletes=False",
    },
    // `--noconfirm` takes each default answer, and that to removing a conflict is no.
    Manager {
        name: "pacman",
        needs_root: true,
        refresh: None,
        install: "pacman -S --needed --noconfirm",
    },
    // Its clean-up after an install would remove old versions and unused dependencies.
    Manager {
        name: "brew",
        needs_root: false,
        refresh: None,
        install: "HOMEBREW_NO_INSTALL_CLEANUP=1 brew install",
    },
];

/// Installs those of the programs that are missing. At a terminal it asks first. It removes nothing.
pub fn programs(needed: &[Program]) -> Result<()> {
    let sh = workspace::shell()?;
    let _turn = super::take_turn()?;
    let missing: Vec<_> = needed.iter().filter(|program| !succeeds(&sh, program.probe)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let manager = (MANAGERS.iter())
        .position(|manager| succeeds(&sh, &format!("{} --version", manager.name)))
        .with_context(|| {
            let packages = Vec::from_iter(missing.iter().map(|it| it.packages[APT])).join(" ");
            format!("no known package manager is here; install what Debian calls {packages}")
        })?;

    let is_root = cmd!(sh, "id -u").read()? == "0";
    let commands = install_commands(manager, &missing, is_root);
    let script = commands.join("\n    ");
    let advice = || format!("some programs are missing; install them with\n\n    {script}");
    ensure!(agrees_to(&script)?, advice());
    // A source that cannot be refreshed need not stop the install, so only the result is judged.
    for command in &commands {
        let _ = cmd!(sh, "sh -c {command}").env("DEBIAN_FRONTEND", "noninteractive").quiet().run();
    }
    let conflict = "If a package of yours conflicts with them, it was kept: remove it yourself.";
    ensure!(
        missing.iter().all(|program| succeeds(&sh, program.probe)),
        "{}\n\n{conflict}",
        advice()
    );
    Ok(())
}

/// A command for each program, so that a conflict with one does not keep out the others.
fn install_commands(manager: usize, programs: &[&Program], is_root: bool) -> Vec<String> {
    let Manager { needs_root, refresh, install, .. } = MANAGERS[manager];
    let sudo = if needs_root && !is_root { "sudo " } else { "" };
    let command = |program: &&Program| {
        let packages = program.packages[manager];
        let unpack = (program.relocatable().filter(|_| manager == APT))
            .map(|name| format!(" || {sudo}sh xtask/unpack.sh {name} {packages}"));
        format!("{sudo}{install} {packages}{}", unpack.unwrap_or_default())
    };
    let refresh = refresh.map(|line| format!("{sudo}{line}"));
    refresh.into_iter().chain(programs.iter().map(command)).collect()
}

fn agrees_to(script: &str) -> Result<bool> {
    eprintln!("Some programs are missing. This installs them:\n\n    {script}\n");
    if !io::stdin().is_terminal() {
        return Ok(true);
    }
    eprint!("Run it? [Y/n] ");
    let answer = io::stdin().lines().next().transpose()?;
    Ok(answer.is_some_and(|answer| ["", "y", "yes"].contains(&&*answer.trim().to_lowercase())))
}

fn succeeds(sh: &Shell, command: &str) -> bool {
    cmd!(sh, "sh -c {command}").quiet().ignore_stdout().ignore_stderr().run().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sudo_is_used_only_where_it_is_needed() {
        assert_eq!(
            install_commands(APT, &[&Program::CMAKE], false),
            [
                "sudo apt-get update -qq",
                "sudo apt-get install -qq -y --no-remove --no-install-recommends cmake make"
            ]
        );
        assert_eq!(install_commands(APT, &[&Program::CMAKE], true)[0], "apt-get update -qq");
        assert_eq!(
            install_commands(MANAGERS.len() - 1, &[&Program::QEMU], false),
            ["HOMEBREW_NO_INSTALL_CLEANUP=1 brew install qemu"]
        );
    }

    #[test]
    fn qemu_is_unpacked_if_apt_refuses_it_and_the_others_go_on() {
        let commands = install_commands(APT, &[&Program::QEMU_RISCV, &Program::CMAKE], false);
        let unpack = "|| sudo sh xtask/unpack.sh qemu-system-riscv32 qemu-system-misc";
        assert!(commands[1].ends_with(unpack), "{commands:?}");
        assert!(commands[2].ends_with("--no-install-recommends cmake make"), "{commands:?}");
    }

    /// The real apt, in a simulation with a folder for its root. Where it is not the machine's
    /// manager, the test above still holds the flag in place.
    #[test]
    fn apt_fails_rather_than_remove_a_package() -> Result<()> {
        let sh = Shell::new()?;
        if !succeeds(&sh, "apt-get --version") {
            return Ok(());
        }
        let root = sh.create_temp_dir()?;
        sh.change_dir(root.path());
        let package =
            |name, more| format!("Package: {name}\nVersion: 1\nArchitecture: all\n{more}\n");
        sh.write_file("status", package("theirs", "Status: install ok installed"))?;
        sh.write_file("Packages", package("ours", "Conflicts: theirs\nFilename: a.deb\nSize: 1"))?;
        sh.create_dir("var/cache/apt/archives/partial")?;
        let root = root.path().display();
        let settings = format!(r#"Dir "{root}"; Dir::State::status "{root}/status";"#);
        sh.write_file("apt.conf", settings)?;
        sh.set_var("APT_CONFIG", "apt.conf");
        sh.set_var("LC_ALL", "C");

        let simulate = |install: &str| -> Result<String> {
            let line = format!("{install} --simulate --with-source {root}/Packages ours 2>&1");
            Ok(cmd!(sh, "sh -c {line}").ignore_status().read()?)
        };
        let unguarded = simulate("apt-get install -y")?;
        assert!(unguarded.contains("Remv theirs"), "{unguarded}");
        let guarded = simulate(MANAGERS[APT].install)?;
        assert!(guarded.contains("remove is disabled") && !guarded.contains("Remv"), "{guarded}");
        Ok(())
    }
}
