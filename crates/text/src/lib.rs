//! The one way in which a user's file becomes text: as UTF-8, or as what its byte order mark names.
//!
//! Nothing is guessed or replaced, so whatever decodes here encodes back to the same bytes.

use std::path::Path;

use encoding_rs::{DecoderResult, UTF_8, UTF_16BE, UTF_16LE};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Encoding {
    #[default]
    Utf8,
    Utf8WithBom,
    Utf16Le,
    Utf16Be,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line} {cause}")]
pub struct DecodeError {
    /// From 1.
    pub line: usize,
    pub cause: Cause,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    #[error("has the byte 0x{0:02X}, which is not UTF-8")]
    NotUtf8(u8),
    #[error("is not UTF-16, though the file's byte order mark says so")]
    NotUtf16,
    #[error("has a NUL, so the file is binary, UTF-32, or UTF-16 with no byte order mark")]
    Nul,
}

/// Returns the text without its byte order mark.
pub fn decode(bytes: &[u8]) -> Result<(String, Encoding), DecodeError> {
    let (named, mark_length) = encoding_rs::Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let encoding = match mark_length {
        0 => Encoding::Utf8,
        _ if named == UTF_16LE => Encoding::Utf16Le,
        _ if named == UTF_16BE => Encoding::Utf16Be,
        _ => Encoding::Utf8WithBom,
    };
    let (body, mut decoder) = (&bytes[mark_length..], named.new_decoder_without_bom_handling());
    let room = decoder.max_utf8_buffer_length_without_replacement(body.len());
    let mut text = String::with_capacity(room.unwrap_or_default());
    let (outcome, _) = decoder.decode_to_string_without_replacement(body, &mut text, true);
    let (good, cause) = match (text.split_once('\0'), outcome) {
        (None, DecoderResult::InputEmpty) => return Ok((text, encoding)),
        (Some((before, _)), _) => (before, Cause::Nul),
        (None, _) if named == UTF_8 => (text.as_str(), Cause::NotUtf8(body[text.len()])),
        (None, _) => (text.as_str(), Cause::NotUtf16),
    };
    let breaks = good.matches(['\n', '\r']).count() - good.matches("\r\n").count();
    Err(DecodeError { line: breaks + 1, cause })
}

impl Encoding {
    /// Returns a whole file, byte order mark included.
    pub fn encode(self, text: &str) -> Vec<u8> {
        let units = || std::iter::once(0xFEFF).chain(text.encode_utf16());
        match self {
            Self::Utf8 => text.as_bytes().to_vec(),
            Self::Utf8WithBom => ["\u{FEFF}", text].concat().into_bytes(),
            Self::Utf16Le => units().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => units().flat_map(u16::to_be_bytes).collect(),
        }
    }
}

impl DecodeError {
    /// How to mend the file. The command copies the result back, which keeps links and the file's mode.
    pub fn hint(&self, path: &Path) -> String {
        let examples = match self.cause {
            Cause::NotUtf8(_) => "WINDOWS-1252, WINDOWS-1251, SHIFT_JIS or GBK",
            Cause::NotUtf16 | Cause::Nul => "UTF-16LE, UTF-16BE or UTF-32",
        };
        let path = path.to_string_lossy();
        let file = shlex::try_quote(&path).unwrap_or_default();
        format!(
            "If only that line is damaged, retype it. Otherwise convert the file, with its ENCODING (such as \
             {examples}): `f={file}; iconv -f ENCODING -t UTF-8 \"$f\" > \"$f.utf8\" && cp \"$f.utf8\" \"$f\" \
             && rm \"$f.utf8\"`"
        )
    }
}
