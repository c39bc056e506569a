//! Links to the lines that a change or a finding comes from.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::review::Location;

const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

/// What a file's path is appended to, to link to it in the head commit and in the base commit.
#[derive(Clone, Debug)]
pub struct SourceLinks {
    pub head: String,
    pub base: String,
}

impl SourceLinks {
    /// The words of a link, and its address.
    pub fn link(&self, at: &Location) -> Option<(String, String)> {
        // A received review could point outside the repository.
        if at.path.len() > 300 || at.path.split('/').any(|it| matches!(it, "" | "." | "..")) {
            return None;
        }
        let commit = if at.in_base { &self.base } else { &self.head };
        let (file, line) = (at.path.rsplit('/').next()?, at.line);
        let path = utf8_percent_encode(&at.path, IN_PATH);
        Some((format!("{file}:{line}"), format!("{commit}{path}#L{line}")))
    }
}
