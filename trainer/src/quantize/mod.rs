//! From float layers to integer layers.
