//! Links each binary with its board's memory map.

use std::env;

const MAPS: [(&str, &str); 6] = [
    ("microbit", "nrf51822.x"),
    ("microbit-v2", "nrf52833.x"),
    ("mps2-an385", "mps2.x"),
    ("mps2-an386", "mps2.x"),
    ("mps3-an547", "mps3.x"),
    ("virtual-board", "mps2.x"),
];

fn main() {
    println!("cargo::rerun-if-changed=memory");
    let package = env::var("CARGO_MANIFEST_DIR").expect("cargo sets it");
    println!("cargo::rustc-link-arg-bins=-L{package}/memory");
    for (binary, map) in MAPS {
        println!("cargo::rustc-link-arg-bin={binary}=-T{map}");
    }
    println!("cargo::rustc-link-arg-bins=-Tlink.x");
    println!("cargo::rustc-link-arg-bins=-Tdefmt.x");
    // Segments are not padded to pages, which keeps the images small.
    println!("cargo::rustc-link-arg-bins=--nmagic");
}
