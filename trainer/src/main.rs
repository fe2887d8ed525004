//! The `misfit` command.

fn main() -> std::process::ExitCode {
    misfit_trainer::commands::main()
}
