//! What to say of a network that cannot be imported.

use anyhow::anyhow;

/// For a file that contradicts itself.
pub const DAMAGED: &str = "the file is damaged or cut short; export it again";

pub const RECURRENT: &str = "the network is recurrent, and misfit runs no LSTM, GRU or other loop; \
    use 1-D convolutions over the window in its place, and Dense without TimeDistributed";

pub const BRANCHES: &str = "the network has branches that join again, such as a skip connection, \
    attention or a variational network's sampling, and misfit runs a single chain of layers; \
    export it without them";

pub fn unsupported(what: &str) -> anyhow::Error {
    anyhow!(
        "{what} is not supported; build the network of dense layers, convolutions, pooling, \
         upsampling, batch normalization and activations of one value"
    )
}
