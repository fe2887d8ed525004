//! The `misfit` command.

fn main() -> std::process::ExitCode {
    // On Windows, whose shells do not, this expands `*.csv`.
    misfit_trainer::commands::run(wild::args_os()).into()
}
