//! Talking to boards and emulators.
