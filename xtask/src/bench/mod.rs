//! `cargo xtask bench`: what the detector costs on each CPU.

mod image;

pub use image::Image;
