//! The review as it is stored and sent: format 1.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::config::Level;
use crate::fingerprint::Fingerprint;
use crate::names::StackName;

/// What a plan does, with nothing secret left in it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Review {
    pub format: u32,
    pub stack: StackName,
    pub fingerprint: Fingerprint,
    pub counts: Counts,
    pub changes: Vec<Change>,
    pub findings: Vec<Finding>,
}

/// A replacement counts only as `replace`. An import or a move counts as well as whatever else
/// happens to the resource.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Counts {
    pub create: u32,
    pub update: u32,
    pub replace: u32,
    pub delete: u32,
    pub import: u32,
    pub r#move: u32,
    pub forget: u32,
    pub read: u32,
}

/// What happens to one resource.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub address: String,
    #[serde(rename = "type", default)]
    pub resource_type: String,
    pub action: Action,
    /// Whether a real object is, or may be, destroyed.
    pub destructive: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Create,
    Update,
    Replace,
    Delete,
    Forget,
    Read,
    NoOp,
    /// An action that this release does not know. It needs approval.
    #[serde(other)]
    Unknown,
}

/// A risk that a check, a rule, a policy or another tool found.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub id: String,
    pub severity: Level,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    #[serde(default)]
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// The reason, when the settings accept this finding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted: Option<String>,
}

/// A line of source, by its path from the repository's root.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Location {
    pub path: String,
    pub line: u32,
    /// The block was removed, so the line is in the base commit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_base: bool,
}
