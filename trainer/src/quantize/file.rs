//! Serializing so that weights start at a multiple of four, where kernels read them fastest.

use anyhow::Result;
use misfit_core::internals::network::PADDING_MARK;
use postcard::ser_flavors::Flavor;
use serde::Serialize;

/// Collects bytes, and notes where the empty padding in front of each block of weights is.
struct Marking {
    bytes: Vec<u8>,
    marks: Vec<usize>,
}

impl Flavor for Marking {
    type Output = Self;

    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.bytes.push(byte);
        Ok(())
    }

    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        if bytes.as_ptr() == PADDING_MARK.as_ptr() {
            self.marks.push(self.bytes.len());
        }
        self.bytes.extend(bytes);
        Ok(())
    }

    fn finalize(self) -> postcard::Result<Self> {
        Ok(self)
    }
}

/// Appends `body` to `header` as postcard, with all the weights in it aligned.
pub fn serialize(body: &impl Serialize, header: Vec<u8>) -> Result<Vec<u8>> {
    let flavor = Marking { bytes: header, marks: Vec::new() };
    let Marking { mut bytes, marks } = postcard::serialize_with_flavor(body, flavor)?;
    let mut added = 0;
    for mark in marks {
        let mark = mark + added;
        let (_length, weights) = postcard::take_from_bytes::<usize>(&bytes[mark..])?;
        let start = bytes.len() - weights.len();
        let padding = start.next_multiple_of(4) - start;
        bytes[mark - 1] = padding as u8;
        bytes.splice(mark..mark, vec![0; padding]);
        added += padding;
    }
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use misfit_core::internals::network::Layer;

    use super::*;

    #[test]
    fn weights_are_aligned_after_any_header_and_read_back() {
        let (short, long) = ([7; 24], [9; 200]);
        let body = (Layer::new(&short), "name", Layer::new(&long));
        for header in 0..4 {
            let file = serialize(&body, vec![1; header]).unwrap();
            assert_eq!(postcard::from_bytes(&file[header..]), Ok(body));
            for filling in [7, 9] {
                assert_eq!(file.iter().position(|&byte| byte == filling).unwrap() % 4, 0);
            }
        }
    }
}
