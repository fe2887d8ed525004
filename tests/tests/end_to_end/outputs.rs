//! No output replaces a file that it could not have written.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use misfit_tests::Scratch;
use misfit_tests::signals::{csv, vibration};

/// A folder with `m.misfit`, whose reconstructions have the same names as `run.csv`.
fn trained() -> Scratch {
    let scratch = Scratch::default();
    let rows = vibration(300, 30.0, 1).into_iter().map(|row| row.map(|v| (v * 1e3).round() / 1e3));
    scratch.write("run.csv", csv("x,y,z", rows));
    scratch.run("train run.csv --kind pca --layers 2 -o m.misfit");
    scratch
}

#[test]
fn an_output_replaces_its_own_kind_and_asks_before_any_other() {
    let scratch = trained();
    let header = "{'descr': '<f4', 'fortran_order': False, 'shape': (1, 3), }";
    let array = [b"\x93NUMPY\x01\0v\0", format!("{header:117}\n").as_bytes(), &[1; 12]].concat();
    scratch.run("keygen plant.key");
    for (command, output) in [
        ("train run.csv --kind pca -o out.bin", "out.bin"),
        ("train run.csv --kind pca -o n.misfit --report out.html", "out.html"),
        ("eval m.misfit --normal run.csv --report eval.csv", "eval.csv"),
        ("tune m.misfit run.csv -o tuned", "tuned"),
        ("encode m.misfit run.csv -o codes.csv", "codes.csv"),
        ("reconstruct m.misfit run.csv -o again.csv", "again.csv"),
        ("reconstruct m.misfit run.csv -o again.npy", "again.npy"),
        ("export m.misfit --c .", "m_model.h"),
        ("sign m.misfit --key plant.key", "m.misfit.sig"),
    ] {
        let recording =
            if output.ends_with("npy") { array.clone() } else { scratch.read("run.csv") };
        scratch.write(output, &recording);
        let message = scratch.fail(command);
        assert!(message.contains(output) && message.contains("--force"), "{message}");
        assert_eq!(scratch.read(output), recording, "{command}");
        scratch.run(&format!("{command} --force"));
        assert_ne!(scratch.read(output), recording, "{command}");
        scratch.run(command);
    }
}

#[test]
fn a_result_of_other_data_is_replaced_and_an_input_never_is() {
    let scratch = trained();
    scratch.write("later.csv", csv("x,y,z", vibration(50, 31.0, 2)));
    for output in ["out.csv", "out.npy"] {
        scratch.run(&format!("reconstruct m.misfit run.csv -o {output}"));
        scratch.run(&format!("reconstruct m.misfit later.csv -o {output}"));
    }
    assert!(scratch.fail("encode m.misfit run.csv -o run.csv --force").contains("also an input"));
}

#[test]
fn a_full_standard_output_or_error_is_no_panic() {
    let scratch = trained();
    let full = || fs::File::create("/dev/full").unwrap();
    for command in ["keygen plant.key", "score m.misfit run.csv", "inspect m.misfit"] {
        let outcome = scratch.command(command).stdout(full()).output().unwrap();
        assert_eq!(outcome.status.code(), Some(1), "{command}");
        assert!(outcome.stderr.starts_with(b"error: "), "{command}");
    }
    scratch.write("torn.csv", [&scratch.read("run.csv")[..], b"1,"].concat());
    for (command, status) in [("score m.misfit torn.csv", 0), ("inspect missing", 1)] {
        let outcome = scratch.command(command).stderr(full()).output().unwrap();
        assert_eq!(outcome.status.code(), Some(status), "{command}");
    }
}

#[test]
fn a_replaced_file_keeps_its_mode_and_a_read_only_one_is_kept() {
    let scratch = trained();
    let path = scratch.path("m.misfit");
    fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
    scratch.run("train run.csv --kind pca --layers 1 -o m.misfit");
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o640);

    fs::set_permissions(&path, Permissions::from_mode(0o444)).unwrap();
    let before = scratch.read("m.misfit");
    let refusal = scratch.fail("train run.csv --kind pca --layers 2 -o m.misfit --force");
    assert!(refusal.contains("m.misfit is read-only"), "{refusal}");
    assert_eq!(scratch.read("m.misfit"), before);
}

#[test]
fn ctrl_c_leaves_no_draft() {
    let scratch = trained();
    let files = || fs::read_dir(scratch.path(".")).unwrap().count();
    // Nobody reads this pipe, so the export waits there with the drafts of the other files open.
    Command::new("mkfifo").arg(scratch.path("misfit.h")).status().unwrap();
    let before = files();
    // A test that runs in the background would hand down an order to ignore Ctrl-C.
    let mut command = Command::new("env");
    command.arg("--default-signal").arg(misfit_tests::misfit().get_program());
    command
        .args("export m.misfit --c . --target cortex-m4".split(' '))
        .current_dir(scratch.path("."));
    let mut child = command.spawn().unwrap();
    let deadline = Instant::now() + Duration::from_secs(30);
    while files() == before && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(10));
    }
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!((child.wait().unwrap().code(), files()), (Some(130), before));
}

#[test]
fn every_model_exported_to_a_folder_keeps_its_own_files_and_is_listed() {
    let scratch = trained();
    for name in ["насос", "вентилятор", "Nasos"] {
        scratch.write(&format!("{name}.misfit"), scratch.read("m.misfit"));
    }
    scratch.run("export насос.misfit --c out --target cortex-m4");
    scratch.run("export вентилятор.misfit --c out");
    scratch.run("export насос.misfit --c out");
    let list = String::from_utf8(scratch.read("out/CMakeLists.txt")).unwrap();
    assert!(list.contains("/nasos_model.c") && list.contains("/ventiliator_model.c"), "{list}");
    assert!(scratch.fail("export Nasos.misfit --c out").contains("another file name"));
    scratch.run("export Nasos.misfit --c out --force");
}

#[test]
fn export_warns_by_how_much_the_model_and_its_code_exceed_the_flash() {
    let scratch = trained();
    let warning = |flash: usize| {
        scratch.run(&format!("export m.misfit --c out --target cortex-m4f --flash {flash}")).stderr
    };
    let said = warning(1024);
    let figures = Vec::from_iter(said.split(' ').filter_map(|word| word.parse::<usize>().ok()));
    let [model, code, excess] = figures[..] else { panic!("{said}") };
    assert_eq!((model, excess), (scratch.read("m.misfit").len(), model + code - 1024));
    assert!(code > 1024 && warning(model + code - 1).contains("1 more than --flash"), "{said}");
    assert_eq!(warning(model + code), "");
}
