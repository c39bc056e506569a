//! What the audit log means, and the forms that it is exported in.

pub mod export;
mod live;

use jiff::Timestamp;

pub use live::{Live, live};

use crate::gate::Verdict;
use crate::store::{AuditEvent, AuditRow};

/// A time for people, to the minute.
pub fn when(at: Timestamp) -> String {
    at.strftime("%F %R UTC").to_string()
}

/// On whose word an apply, or a plan that passed the gate, went ahead.
pub fn grounds(row: &AuditRow) -> String {
    let verdict = row.record.detail.as_deref().unwrap_or_default();
    match &row.record.approvers[..] {
        _ if row.event == AuditEvent::BreakGlass || verdict == Verdict::BreakGlass.name() => {
            "not approved: the glass was broken".into()
        }
        [] if verdict.starts_with(&Verdict::Cleared.name()) => "no approval needed".into(),
        [] => "not approved: planward was only observing".into(),
        approvers => format!("approved by {}", approvers.join(", ")),
    }
}
