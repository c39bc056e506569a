//! Finds risks in a plan.

mod base;
mod evidence;
mod sarif;

pub use evidence::{Evidence, EvidenceError, PolicyFile, Sources, is_policy_file};

use crate::config::Level;
use crate::source::Location;

/// A finding before redaction. Its address, message and snippet can hold secrets.
#[derive(Clone)]
pub struct RawFinding {
    pub id: String,
    /// The level that applies unless the settings give another.
    pub level: Level,
    pub address: Option<String>,
    /// Plain text, with code between backticks.
    pub message: String,
    /// HCL to show under the message.
    pub snippet: Option<String>,
    pub location: Option<Location>,
}
