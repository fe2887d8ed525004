//! Reading users' files.
