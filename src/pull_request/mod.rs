//! Brings one pull request's comment, label and check in line with its reviews, and runs the gate
//! on it. This is written once: a [`Venue`] holds what differs between the App and the Action alone.

mod alone;
mod annotations;
mod app;
mod case;
mod explain;
mod glass;
mod history;
mod locate;
mod memo;
mod pushers;
mod settings;
mod sync;

use jiff::Timestamp;

pub use alone::{ActionVenue, Reach};
pub use annotations::annotations;
pub use app::{AppVenue, may_change_settings};
pub use case::{Case, upstream};
pub use glass::BrokenGlass;
pub use locate::{Place, Target, left_behind, queued_pull};
pub use settings::Settings;
pub use sync::{standing, sync, whole_standing};

use crate::approval::{Act, ChangedFile, Span, Standing, Subject};
use crate::github::{Pull, Repo};
use crate::ledger::{Ledger, Result};
use crate::names::StackName;
use crate::render::comment::Scene;

/// One pull request, as one of the two modes reads and writes it.
pub trait Venue {
    type Ledger: Ledger;

    /// Whether word of the jobs comes from the plan workflow itself, and not from every workflow.
    const JOBS_ARE_PLANS: bool;

    fn repo(&self) -> &Repo;

    fn pull(&self) -> &Pull;

    /// The login that planward acts under.
    fn login(&self) -> &str;

    /// Where whole reviews are shown.
    fn pages(&self) -> Option<String>;

    fn ledger(&mut self) -> &mut Self::Ledger;

    /// Whether this job answers for the whole pull request, and not for one stack of many.
    fn speaks_for_all(&self) -> bool;

    /// `None` if there are too many to list.
    async fn changed_files(&mut self) -> Result<Option<Vec<ChangedFile>>>;

    /// When the first of this person's other pull requests that is not applied to `stack` was merged.
    async fn unapplied_by(&self, login: &str, stack: &StackName) -> Result<Option<Timestamp>>;

    /// What the comments say about approval. Unless `afresh`, this may rest on what is remembered.
    async fn remarks(&mut self, afresh: bool) -> Result<Remarks>;

    /// Writes the comment, and returns GitHub's time of the write for each subject that it shows.
    async fn show(
        &mut self,
        standing: &Standing,
        scene: &Scene,
    ) -> Result<Vec<(Subject, Timestamp)>>;

    /// Writes the check or the statuses.
    async fn conclude(&mut self, standing: &Standing, scene: &Scene) -> Result<()>;

    async fn ensure_label(&mut self, name: &str) -> Result<()>;

    async fn remove_label(&mut self, name: &str) -> Result<()>;
}

/// What bears on approval, beyond the label's events.
#[derive(Default)]
pub struct Remarks {
    pub commands: Vec<Act>,
    pub tampered: Vec<Span>,
    /// Whether approvals may stand although the label is off, because planward took it off.
    pub label_was_taken: bool,
}
