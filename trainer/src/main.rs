//! The `misfit` command.

fn main() {}
