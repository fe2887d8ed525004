//! A Rust program that was written against the release must keep compiling, and keep its results.

#[path = "../../tests/fixtures/release/program.rs"]
mod program;

#[test]
fn a_program_of_the_release_prints_what_it_printed_then() {
    let expected = include_str!("../../tests/fixtures/release/program.rs.txt");
    assert_eq!(Vec::from_iter(program::transcript().lines()), Vec::from_iter(expected.lines()));
}
