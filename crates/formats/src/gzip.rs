//! Files that may be packed with gzip. The bytes tell: names and headers are often wrong about it.

use std::borrow::Cow;
use std::io::{self, Read};

use flate2::bufread::GzDecoder;

/// How each member of a gzip file starts.
pub const MAGIC: [u8; 2] = [0x1f, 0x8b];

#[derive(Debug, thiserror::Error)]
pub enum GzipError {
    #[error(
        "it is larger than the limit of {0} bytes once unpacked; `feed` under [limits] raises it"
    )]
    TooLarge(usize),
    #[error("its gzip packing is broken ({0})")]
    Broken(#[from] io::Error),
}

/// Bytes that are not packed come back as they are. Any after the last member are ignored.
pub fn unpack(mut bytes: &[u8], max_bytes: usize) -> Result<Cow<'_, [u8]>, GzipError> {
    if !bytes.starts_with(&MAGIC) {
        return Ok(bytes.into());
    }
    let mut plain = Vec::new();
    while bytes.starts_with(&MAGIC) {
        let room = (max_bytes - plain.len()) as u64;
        GzDecoder::new(&mut bytes).take(room.saturating_add(1)).read_to_end(&mut plain)?;
        if plain.len() > max_bytes {
            return Err(GzipError::TooLarge(max_bytes));
        }
    }
    Ok(plain.into())
}

#[cfg(test)]
mod tests {
    use flate2::Compression;
    use flate2::read::GzEncoder;

    use super::*;

    fn packed(text: &str) -> Vec<u8> {
        let mut bytes = Vec::new();
        GzEncoder::new(text.as_bytes(), Compression::fast()).read_to_end(&mut bytes).unwrap();
        bytes
    }

    #[test]
    fn members_are_joined_and_share_the_limit() {
        let file = [packed("one "), packed("two"), b"\n<!-- cached -->".to_vec()].concat();
        assert_eq!(*unpack(&file, 7).unwrap(), *b"one two");
        assert!(matches!(unpack(&file, 6), Err(GzipError::TooLarge(6))));
    }

    #[test]
    fn a_file_that_is_cut_short_is_broken() {
        assert!(matches!(unpack(&packed("one two")[..13], 100), Err(GzipError::Broken(_))));
    }
}
