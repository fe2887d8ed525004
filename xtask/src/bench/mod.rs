//! Cycles, instructions and sizes.
