//! The checks that a model passes before it runs, in an update and at every boot.

use ed25519_compact::{PublicKey, Signature};
use misfit_core::Model;
use misfit_core::link::{Offer, Refusal, Wiring};

/// What a board has, and so what a model has to fit.
pub struct Limits<'a> {
    /// None on a board that has no sensor.
    pub offer: Option<&'a Offer>,
    /// As large as the memory that it would run in.
    pub memory: &'a mut [u8],
}

impl Limits<'_> {
    /// The model, and how the sensor feeds it.
    pub fn check(self, file: &[u8]) -> Result<(Model<'_>, Option<Wiring>), Refusal> {
        let model = Model::parse(file)?;
        if model.ram_bytes() > self.memory.len() {
            return Err(Refusal::TooLittleRam { available: self.memory.len() as u32 });
        }
        let wiring = self.offer.map(|offer| offer.wire(&model)).transpose()?;
        model.self_test(self.memory)?;
        Ok((model, wiring))
    }
}

/// Comes before any other check in an update, so a stranger's file never reaches the parser.
pub fn authenticate(
    file: &[u8],
    key: [u8; 32],
    signature: Option<[[u8; 32]; 2]>,
) -> Result<(), Refusal> {
    let signature = Signature::new(bytemuck::cast(signature.ok_or(Refusal::Unsigned)?));
    PublicKey::new(key).verify(file, &signature).map_err(|_| Refusal::BadSignature)
}
