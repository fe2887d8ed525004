//! The link decoder survives any bytes, and is ready for the next frame afterwards.

use misfit_core::link::{Decoder, Encoder, Frame, Message, Request};
use serde::de::DeserializeOwned;
use serde::ser::{Serialize, SerializeTuple, Serializer};

/// Decodes `bytes` as they are, and as the body of a frame with a correct CRC, in both directions.
pub fn exercise(bytes: &[u8]) -> bool {
    receive(bytes, Request::Status) | receive(bytes, Message::Hello)
}

fn receive<M: Serialize + DeserializeOwned + PartialEq>(bytes: &[u8], next: M) -> bool {
    let mut decoder = Decoder::new();
    let mut last_frame = |line: &[u8]| -> Option<Frame<M>> {
        line.iter().filter_map(|&byte| decoder.push(byte)).last()?.ok()
    };
    last_frame(bytes);
    assert!(last_frame(&frame(&next)) == Some(Frame { sequence: 0, body: next }));

    let Ok(forged) = Encoder::new(0).encode(&Verbatim(bytes)).map(<[u8]>::to_vec) else {
        return false;
    };
    let Some(received) = last_frame(&forged) else { return false };
    // Compared as bytes, since a NaN does not equal itself.
    let sent = frame(&received.body);
    assert_eq!(frame(&last_frame(&sent).expect("a message survives the link").body), sent);
    true
}

fn frame(body: &impl Serialize) -> Vec<u8> {
    Encoder::new(0).encode(body).expect("every message fits").to_vec()
}

/// Serializes as the bytes alone, without a length.
struct Verbatim<'a>(&'a [u8]);

impl Serialize for Verbatim<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut tuple = serializer.serialize_tuple(self.0.len())?;
        self.0.iter().try_for_each(|byte| tuple.serialize_element(byte))?;
        tuple.end()
    }
}
