//! The messages between a board and the host.
