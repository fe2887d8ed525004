//! Cargo cannot run a step after the build, so this tells whoever builds by hand about it.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "none") {
        println!(
            "cargo::warning=this archive also exports Rust's sinf, memcpy and soft-float routines, \
             which would replace yours; link the output of \
             `cargo run -p misfit-localize -- ARCHIVE libmisfit.a`"
        );
    }
}
