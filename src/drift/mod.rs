//! Scheduled drift checks: what differs from the code, why, and the issue that says so.
//!
//! The runner turns a plan into a [`Check`], which holds names and no values. Whoever holds the
//! GitHub token, the service or the Action alone, passes that to a [`Watch`].

mod accept;
mod cause;
mod differences;
mod issue;
mod statuses;
mod watch;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

pub use differences::differences;
pub use statuses::StatusLog;
pub use watch::{Error, Report, Watch};

use crate::config;
use crate::names::{Sha, StackName};
use crate::stacks::Footprint;

/// One scheduled plan of one stack.
#[derive(Debug, Serialize, Deserialize)]
pub struct Check {
    pub stack: StackName,
    pub commit: Sha,
    /// `None` if the plan failed.
    pub differences: Option<Vec<Difference>>,
    /// `None` if the stack's source was not found.
    pub footprint: Option<Footprint>,
}

/// Something that an apply would change. A resource has one for each explanation that it needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    /// A resource's address, or `output.<name>`.
    pub address: String,
    pub verb: Verb,
    /// Top-level names. Empty when the whole resource is meant.
    pub attributes: Vec<String>,
    pub explanation: Explanation,
}

/// What an apply would do.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verb {
    Create,
    Update,
    Replace,
    Delete,
    Forget,
    Import,
    Move,
    #[serde(other)]
    Change,
}

/// What the plan and the settings say of a difference, without the repository's history.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Explanation {
    /// It undoes an edit made outside Terraform, or follows from one.
    Outside,
    None,
    Accepted {
        reason: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    /// Nothing differs but what is accepted.
    Clean,
    Drifted,
    Failed,
    Overdue,
}

impl State {
    pub fn words(self) -> &'static str {
        match self {
            Self::Clean => "No drift",
            Self::Drifted => "Drifted",
            Self::Failed => "Check failed",
            Self::Overdue => "Check overdue",
        }
    }
}

/// What is remembered of a stack's last check.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub state: State,
    pub checked_at: Timestamp,
    /// The newest commit whose code is known to have been applied.
    pub in_sync: Option<Sha>,
}

impl Record {
    /// It is reported once, so that closing the issue of a stack that is gone is the end of it.
    pub fn has_become_overdue(&self, settings: &config::Drift, now: Timestamp) -> bool {
        let allowed = SignedDuration::from_hours(settings.overdue_hours.into());
        self.state != State::Overdue && now.duration_since(self.checked_at) >= allowed
    }
}
