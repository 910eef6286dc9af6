//! The marks that editors put at the start of a text file.

/// What an error says of text that [`is_utf_16`], after naming it.
pub const IS_UTF_16: &str = "is UTF-16; save it as UTF-8";

/// Whether the text starts with either of UTF-16's byte-order marks.
pub fn is_utf_16(text: &[u8]) -> bool {
    matches!(text, [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
}

/// The text after UTF-8's byte-order mark, if it has one.
pub fn without_byte_order_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}
