//! The commands that need firmware.
