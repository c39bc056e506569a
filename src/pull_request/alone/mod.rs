//! A pull request as the Action alone keeps it: a comment and a commit status for each stack, so
//! that the jobs of a matrix never write to the same thing.

mod comments;
mod statuses;

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::{Remarks, Settings, Venue, sync, whole_standing};
use crate::approval::{ChangedFile, Standing, Subject};
use crate::github::{Comment, Pull, Repo};
use crate::ledger::{Result, StatusLedger};
use crate::names::StackName;
use crate::render::comment::{MARKER, Parsed, Scene, Section};

const MAX_REPEATS: usize = 3;

/// How much of the pull request a job answers for.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// The stacks that it submits. It can hold the pull request, but never release it.
    OwnStacks,
    /// No plan, only the verdicts above the plans in the comments.
    Verdicts,
    /// Its own stacks, and the whole pull request if it has no others.
    AllIfAlone,
    All,
}

pub struct ActionVenue {
    repo: Repo,
    pull: Pull,
    login: String,
    ledger: StatusLedger,
    reach: Reach,
    /// planward's comments, oldest first.
    boards: Vec<Board>,
    /// What this job has news of.
    own: BTreeSet<Subject>,
    /// The repository lacks the label, and this job may not create it.
    pub lacks_label: bool,
}

struct Board {
    comment: Comment,
    sections: Vec<Section>,
}

impl ActionVenue {
    pub async fn open(
        repo: Repo,
        pull: Pull,
        login: &str,
        reach: Reach,
        own: BTreeSet<Subject>,
    ) -> Result<Self> {
        let mut ledger = StatusLedger::new(
            repo.clone(),
            login.to_owned(),
            pull.number,
            pull.head.sha.clone(),
        );
        let mut boards = Vec::new();
        for comment in repo.comments(pull.number).await? {
            if comment.is_marked(login, MARKER) {
                let Parsed(sections) = Parsed::of(&comment.body);
                ledger.last_heads.extend(
                    sections
                        .iter()
                        .map(|it| (it.subject.clone(), it.head.clone())),
                );
                boards.push(Board { comment, sections });
            }
        }
        Ok(Self {
            repo,
            pull,
            login: login.to_owned(),
            ledger,
            reach,
            boards,
            own,
            lacks_label: false,
        })
    }

    /// [`sync`], and again if what the overall status rests on has moved meanwhile: a job that knew
    /// more may have written first, and nothing else would correct this one.
    pub async fn settle(&mut self, settings: &Settings) -> Result<Standing> {
        let mut standing = sync(self, settings).await?;
        if !self.pull.is_open() || !self.answers_for(&standing) {
            return Ok(standing);
        }
        for _ in 0..MAX_REPEATS {
            let pull = self.repo.pull(self.pull.number).await?;
            if !pull.is_open() || pull.head.sha != self.pull.head.sha {
                break;
            }
            let repo = self.repo.clone();
            let mut anew = Self::open(repo, pull, &self.login, Reach::All, BTreeSet::new()).await?;
            if whole_standing(&mut anew, settings).await?.conclusion() == standing.conclusion() {
                break;
            }
            standing = sync(&mut anew, settings).await?;
        }
        Ok(standing)
    }
}

impl Venue for ActionVenue {
    type Ledger = StatusLedger;

    const JOBS_ARE_PLANS: bool = true;

    fn repo(&self) -> &Repo {
        &self.repo
    }

    fn pull(&self) -> &Pull {
        &self.pull
    }

    fn login(&self) -> &str {
        &self.login
    }

    fn pages(&self) -> Option<String> {
        None
    }

    fn ledger(&mut self) -> &mut StatusLedger {
        &mut self.ledger
    }

    fn speaks_for_all(&self) -> bool {
        matches!(self.reach, Reach::AllIfAlone | Reach::All)
    }

    async fn changed_files(&mut self) -> Result<Option<Vec<ChangedFile>>> {
        Ok(self.repo.pull_files(self.pull.number).await?)
    }

    /// Statuses cannot be searched across pull requests.
    async fn unapplied_by(&self, _: &str, _: &StackName) -> Result<Option<Timestamp>> {
        Ok(None)
    }

    async fn remarks(&mut self, _: bool) -> Result<Remarks> {
        Ok(Remarks {
            label_was_taken: true,
            ..Remarks::default()
        })
    }

    async fn show(
        &mut self,
        standing: &Standing,
        scene: &Scene<'_>,
    ) -> Result<Vec<(Subject, Timestamp)>> {
        self.show_in_comments(standing, scene).await
    }

    async fn conclude(&mut self, standing: &Standing, scene: &Scene<'_>) -> Result<()> {
        self.write_statuses(standing, scene).await
    }

    async fn ensure_label(&mut self, name: &str) -> Result<()> {
        match self.repo.ensure_label(name).await {
            // GitHub may want `issues: write` for this, which is too much to ask of every plan job.
            Err(error) if error.has_status(403) => self.lacks_label = true,
            ensured => ensured?,
        }
        Ok(())
    }

    async fn remove_label(&mut self, name: &str) -> Result<()> {
        Ok(self.repo.remove_label(self.pull.number, name).await?)
    }
}
