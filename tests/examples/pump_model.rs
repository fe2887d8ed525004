//! Trains `core/src/pump.misfit` again, the model of the documentation's examples:
//! `cargo run -p misfit-tests --example pump_model`.

use misfit_tests::{Scratch, signals};

fn main() -> std::io::Result<()> {
    let scratch = Scratch::default();
    scratch.write("pump.csv", signals::csv("x,y,z", signals::vibration(40_000, 25.0, 1)));
    let flags = "--rate 200 --window 64 --bands 4 --kind pca --layers 2 --alarm 2/3";
    print!("{}", scratch.run(&format!("train pump.csv {flags} -o pump.misfit")).stdout);
    std::fs::write(
        xtask::workspace::root().join("core/src/pump.misfit"),
        scratch.read("pump.misfit"),
    )
}
