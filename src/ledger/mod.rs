//! The record of what was submitted, shown and applied: one interface, over SQL or commit statuses.

mod fold;
mod listing;
pub mod record;
mod sql;
mod statuses;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use record::{HELD, parse_overall};
pub use sql::{SqlLedger, Stored};
pub use statuses::StatusLedger;

use crate::api::Unplanned;
use crate::approval::{Entry, Halt, Planned, Shown, Subject};
use crate::config::Config;
use crate::diagnostics::Diagnostic;
use crate::fingerprint::{Fingerprint, Fingerprints};
use crate::names::{PullNumber, Sha, StackName};
use crate::review::Review;
use crate::{github, store};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    GitHub(#[from] github::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Notify(#[from] crate::notify::Error),
    #[error(
        "this token writes as `{actual}`, but planward trusts only records written by `{expected}`\n\
         help: use the job's GITHUB_TOKEN, or set PLANWARD_LOGIN to `{actual}` in every planward step"
    )]
    OtherWriter { expected: String, actual: String },
    #[error(
        "a newer planward has recorded a review on this pull request\n\
         help: use the same version of planward in every job"
    )]
    NewerRecord,
    #[error("the pull request changed while planward was reading it\nhelp: run this again")]
    Moved,
    #[error(
        "another repository has this one's name now\n\
         help: use the repository's new name; the service learns it from the next webhook"
    )]
    OtherRepository,
}

/// Which reviews the entries hold. All those of 300 stacks take too much memory.
#[derive(Clone, Default)]
pub enum Keep {
    #[default]
    All,
    /// This stack's. The id of the settings lets what the others need be remembered.
    Only(Option<StackName>, String),
    /// The same, for the gate. It may leave out whole entries: those of the stacks that are not in
    /// the set, and that this stack's own entry does not put before it.
    Upstream(StackName, BTreeSet<StackName>, String),
    /// This stack's, and if there are many, the others without the values of what they do not destroy.
    Destroys(Option<StackName>),
}

/// The record of one pull request.
pub trait Ledger {
    /// Holds for the entries that are read from now on. Commit statuses have no reviews to leave out.
    fn keep(&mut self, _: Keep) {}

    /// The newest entry of each subject, with its review judged by `config`.
    async fn entries(&mut self, config: &Config) -> Result<Vec<Entry>>;

    /// Adds an entry. A plan continues the lineage of the subject's last plan, and so keeps its
    /// approvals, if it is the same plan and that one has not been applied.
    async fn record(&mut self, submission: &Submission, config: &Config) -> Result<()>;

    /// Notes that a plan is in the comment. Only the first time counts.
    async fn mark_shown(&mut self, entry: &Entry, plan: &Planned, shown: Shown) -> Result<()>;

    /// Notes why an apply job of the pull request's `head` applied nothing, or that one got through.
    async fn set_halt(&mut self, stack: &StackName, head: &Sha, halt: Option<&Halt>) -> Result<()>;

    /// The pull request that last took each of the repository's locks. It may be closed by now.
    async fn locks(&mut self) -> Result<BTreeMap<StackName, PullNumber>>;

    /// Gives the stack's lock to this pull request, or frees it.
    async fn set_lock(&mut self, stack: &StackName, is_held: bool) -> Result<()>;
}

/// A plan of one subject, or why there is none.
#[derive(Clone)]
pub struct Submission {
    pub subject: Subject,
    pub head: Sha,
    pub content: Content,
    pub after: Vec<StackName>,
    /// Why the plan failed, or is deferred.
    pub errors: Vec<Diagnostic>,
    pub run_url: Option<String>,
    /// The id of the artifact that it came in. An artifact never displaces a later one.
    pub artifact: Option<i64>,
    /// The gate has found that it is not the last plan, whatever their fingerprints say.
    pub is_another_plan: bool,
}

#[derive(Clone)]
pub enum Content {
    Review(Arc<Review>),
    /// A change to the settings, or a removed stack. It is approved like a plan.
    Notice(Fingerprint),
    Failed,
    Deferred,
    Running,
    Finished,
}

impl Submission {
    pub fn new(subject: Subject, head: &Sha, content: Content) -> Self {
        Self {
            subject,
            head: head.clone(),
            content,
            after: Vec::new(),
            errors: Vec::new(),
            run_url: None,
            artifact: None,
            is_another_plan: false,
        }
    }

    /// Whether it is the plan that `last` names.
    fn repeats(&self, last: &Fingerprints) -> bool {
        let fingerprints = self.content.fingerprints();
        !self.is_another_plan && fingerprints.is_some_and(|it| last.lasts_for(&it))
    }
}

impl From<Unplanned> for Content {
    fn from(outcome: Unplanned) -> Self {
        match outcome {
            Unplanned::Failed => Self::Failed,
            Unplanned::Deferred => Self::Deferred,
        }
    }
}

impl Content {
    pub fn fingerprints(&self) -> Option<Fingerprints> {
        match self {
            Self::Review(review) => Some(review.fingerprints()),
            Self::Notice(fingerprint) => Some(fingerprint.clone().into()),
            _ => None,
        }
    }

    /// Its name in the database and in a commit status.
    fn word(&self) -> &'static str {
        match self {
            Self::Review(_) | Self::Notice(_) => "plan",
            Self::Failed => "failed",
            Self::Deferred => "deferred",
            Self::Running => "running",
            Self::Finished => "finished",
        }
    }
}

/// The outcome that a word other than `plan` stands for. One that is not known counts as a failure.
fn outcome_of(word: &str) -> crate::approval::Outcome {
    use crate::approval::Outcome;
    match word {
        "deferred" => Outcome::Deferred,
        "running" => Outcome::Running,
        "finished" => Outcome::Finished,
        _ => Outcome::Failed,
    }
}
