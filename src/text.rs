//! Turns a file's bytes into text.

use std::borrow::Cow;

/// Decodes UTF-8, or UTF-16 that starts with a byte order mark. `None` if the bytes are neither.
pub fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    (!malformed).then_some(text)
}
