//! Sources that are not UTF-8, read as compilers read them: by a byte order mark, and otherwise lossily.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// The text keeps its byte order mark, as a UTF-8 file's does.
pub(crate) fn decode(bytes: &[u8]) -> String {
    encoding_of(bytes).decode_without_bom_handling(bytes).0.into_owned()
}

/// Whether decoded text has control characters that no source does.
pub(crate) fn is_binary(text: &str) -> bool {
    text.bytes().any(|byte| byte < b'\t')
}

/// `text` in the encoding of the file that it replaces. `None` if that file's text does not give its bytes
/// back, so that writing would change more than was edited.
pub(crate) fn encode_like(old: &[u8], text: &str) -> Option<Vec<u8>> {
    let encoding = encoding_of(old);
    encoding.decode_without_bom_handling_and_without_replacement(old)?;
    let unit_bytes = match encoding {
        _ if encoding == UTF_16LE => u16::to_le_bytes,
        _ if encoding == UTF_16BE => u16::to_be_bytes,
        _ => return Some(text.into()),
    };
    let marked = format!("\u{feff}{}", text.strip_prefix('\u{feff}').unwrap_or(text));
    Some(marked.encode_utf16().flat_map(unit_bytes).collect())
}

fn encoding_of(bytes: &[u8]) -> &'static Encoding {
    Encoding::for_bom(bytes).map_or(UTF_8, |(encoding, _)| encoding)
}
