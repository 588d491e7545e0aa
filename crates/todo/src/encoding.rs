//! Text encodings. Whatever decodes here encodes back to the same bytes.

use encoding_rs::{EncoderResult, WINDOWS_1252};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Encoding {
    #[default]
    Utf8,
    Utf8WithBom,
    Utf16Le,
    Utf16Be,
    Windows1252,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("it holds binary data, or UTF-16 with no byte order mark")]
    Binary,
    #[error("it starts as {0} but is not valid {0} throughout")]
    Malformed(&'static str),
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the file is in Windows-1252, which has no {0:?}")]
pub struct Unencodable(pub char);

impl Encoding {
    /// Returns the text without its byte order mark.
    pub fn decode(bytes: &[u8]) -> Result<(String, Encoding), DecodeError> {
        let (text, encoding) = match bytes {
            [0xEF, 0xBB, 0xBF, rest @ ..] => {
                let text = str::from_utf8(rest).map_err(|_| DecodeError::Malformed("UTF-8"))?;
                (text.to_owned(), Self::Utf8WithBom)
            }
            [0xFF, 0xFE, rest @ ..] => (decode_utf16(rest, u16::from_le_bytes)?, Self::Utf16Le),
            [0xFE, 0xFF, rest @ ..] => (decode_utf16(rest, u16::from_be_bytes)?, Self::Utf16Be),
            _ => match str::from_utf8(bytes) {
                Ok(text) => (text.to_owned(), Self::Utf8),
                // Any bytes are valid Windows-1252, so only control codes give binary data away.
                Err(_) if bytes.iter().any(|byte| matches!(byte, 0..=6 | 14..=25)) => {
                    return Err(DecodeError::Binary);
                }
                Err(_) => (WINDOWS_1252.decode_without_bom_handling(bytes).0.into_owned(), Self::Windows1252),
            },
        };
        if text.contains('\0') { Err(DecodeError::Binary) } else { Ok((text, encoding)) }
    }

    /// Returns a whole file, byte order mark included.
    pub fn encode(self, text: &str) -> Result<Vec<u8>, Unencodable> {
        let units = || std::iter::once(0xFEFF).chain(text.encode_utf16());
        Ok(match self {
            Self::Utf8 => text.as_bytes().to_vec(),
            Self::Utf8WithBom => ["\u{FEFF}", text].concat().into_bytes(),
            Self::Utf16Le => units().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => units().flat_map(u16::to_be_bytes).collect(),
            Self::Windows1252 => {
                let mut bytes = Vec::with_capacity(text.len() + 1);
                let mut encoder = WINDOWS_1252.new_encoder();
                match encoder.encode_from_utf8_to_vec_without_replacement(text, &mut bytes, true).0 {
                    EncoderResult::Unmappable(character) => return Err(Unencodable(character)),
                    // No character takes more bytes here than in UTF-8, so the output had room.
                    EncoderResult::InputEmpty | EncoderResult::OutputFull => bytes,
                }
            }
        })
    }
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, DecodeError> {
    let (pairs, odd_byte) = bytes.as_chunks();
    let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    text.ok().filter(|_| odd_byte.is_empty()).ok_or(DecodeError::Malformed("UTF-16"))
}
