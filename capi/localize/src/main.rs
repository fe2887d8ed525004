//! `misfit-localize INPUT.a OUTPUT.a`.

use std::env;
use std::path::PathBuf;
use std::process::ExitCode;

fn main() -> ExitCode {
    let [input, output] = &Vec::from_iter(env::args_os().skip(1).map(PathBuf::from))[..] else {
        eprintln!("usage: misfit-localize INPUT.a OUTPUT.a");
        return ExitCode::from(2);
    };
    if let Err(error) = misfit_localize::localize(input, output) {
        eprintln!("error: cannot make {} from {}: {error}", output.display(), input.display());
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
