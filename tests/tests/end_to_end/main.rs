//! The end-to-end tests. They are one program, so that it is linked once and its tests share the
//! cores: `cargo test -p misfit-tests --test end_to_end board::` runs one file's.

mod adjusting;
mod arduino;
mod board;
mod c_api;
mod c_programs;
mod c_targets;
mod damage;
mod detector;
mod dist;
mod embassy;
mod emulate;
mod eval;
mod files;
mod flashing;
mod front_end;
mod import;
mod installed;
mod kept_alarms;
mod kernels;
mod kinds;
mod learning;
mod limits;
mod microbit;
mod monitoring;
mod no_panic;
mod outputs;
mod pace;
mod released;
mod released_boards;
mod released_programs;
mod scores;
mod thresholds;
mod training;
mod traps;
mod units;
