//! The application on the host.
