//! Programs that were written against a release must still build, and give their scores.

use misfit_trainer::model::ModelFile;

mod rust_program {
    include!(concat!(env!("OUT_DIR"), "/program.rs"));
}

/// What `misfit upgrade` writes.
pub fn upgraded(file: &[u8]) -> &'static [u8] {
    ModelFile::new(file.into()).unwrap().bytes().to_vec().leak()
}

/// The lines of a `transcript` that must never change. The model's id does, with its format, and so
/// do the link's frames. Lines that begin with `relearned` depend on how a lesson rounds.
pub fn lasting_lines<'t>(transcript: &'t str, relearned: &[&str]) -> Vec<&'t str> {
    let is_frame = |line: &str| line.bytes().all(|byte| byte.is_ascii_hexdigit());
    let lasts = |line: &&str| {
        !is_frame(line)
            && (line.contains("learning") || !relearned.iter().any(|it| line.starts_with(it)))
    };
    transcript[8..].lines().filter(lasts).collect()
}

#[test]
fn a_rust_program_prints_what_it_printed_then() {
    let (now, then) =
        (rust_program::transcript(), include_str!("../../fixtures/release/program.rs.txt"));
    // The fault before these lines is now a danger, whose alarm outlasts it by a few windows.
    let without_alarm = |line: &str| match line.starts_with("counts") || line.starts_with("lesson")
    {
        true => line.replace(" true ", " false "),
        false => line.into(),
    };
    let [now_lasting, then_lasting] = [&now, then].map(|transcript| {
        Vec::from_iter(lasting_lines(transcript, &["lesson", "["]).into_iter().map(without_alarm))
    });
    assert_eq!(now_lasting, then_lasting);
    let is_normal = |line: &&str| line.starts_with("lesson") && line.ends_with("false ok []");
    assert_eq!(now.lines().filter(is_normal).count(), 3, "{now}");
}
