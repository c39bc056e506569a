//! The ledger in the service's database.

mod entries;

use std::collections::{BTreeMap, BTreeSet};

use tokio::task::block_in_place;

use super::{Content, Keep, Ledger, Result, Submission};
use crate::approval::{ApplyResult, Entry, Halt, Planned, Shown, Subject};
use crate::config::Config;
use crate::diagnostics::{self, Diagnostic};
use crate::names::{PullNumber, Sha, StackName};
use crate::review::{self, Review};
use crate::store::{self, AuditEvent, AuditRecord, EntryRow, NewEntry, PullKey, RepoRow, Store};

pub struct SqlLedger {
    pub store: Store,
    pub repo: RepoRow,
    pub number: PullNumber,
    /// Only an open pull request is told that another's apply has outdated its plan.
    pub is_merged: bool,
    keep: Keep,
    rows: Vec<EntryRow>,
    listed: BTreeMap<Subject, Listed>,
}

/// A subject's newest review, as of the last reading of the entries.
pub struct Listed {
    pub review: Stored,
    /// The one that was shown before it.
    pub previous: Option<Stored>,
    pub gist: entries::Gist,
}

/// Where a review is.
pub struct Stored {
    subject: Subject,
    seq: i64,
    /// Names its content, and the settings and the day that it is judged by.
    pub key: String,
}

impl SqlLedger {
    pub fn new(store: Store, repo: RepoRow, number: PullNumber) -> Self {
        Self {
            store,
            repo,
            number,
            is_merged: false,
            keep: Keep::All,
            rows: Vec::new(),
            listed: BTreeMap::new(),
        }
    }

    pub fn listed(&self, subject: &Subject) -> Option<&Listed> {
        self.listed.get(subject)
    }

    /// Each subject's newest entry, as of the last reading of the entries.
    pub fn newest(&self) -> BTreeMap<&Subject, &NewEntry> {
        BTreeMap::from_iter(self.rows.iter().map(|it| (&it.entry.subject, &it.entry)))
    }

    pub fn key(&self) -> PullKey {
        PullKey {
            repo: self.repo.id,
            number: self.number,
        }
    }

    /// The newest review of one subject, as it was stored.
    pub async fn newest_review(&self, subject: &Subject) -> Result<Option<Review>> {
        match self.rows_of(subject).await?.last() {
            Some(newest) => self.review(newest).await,
            None => Ok(None),
        }
    }

    /// Adds an entry. It needs no settings, since what a review needs is worked out on reading.
    pub async fn add(&self, submission: &Submission) -> Result<()> {
        loop {
            let rows = self.rows_of(&submission.subject).await?;
            let newest_artifact = rows.iter().filter_map(|row| row.entry.artifact).max();
            if submission.artifact.is_some() && submission.artifact <= newest_artifact {
                return Ok(());
            }
            let seq = rows.last().map_or(1, |row| row.entry.seq + 1);
            let (lineage, first) = self.continued_lineage(&rows, submission).await?.unzip();
            let json = match &submission.content {
                Content::Review(review) => block_in_place(|| to_store(review, first.flatten())),
                // An entry with no plan keeps its errors in the review's place.
                _ if !submission.errors.is_empty() => {
                    serde_json::to_string(&submission.errors).ok()
                }
                _ => None,
            };
            let fingerprint = submission.content.fingerprints();
            let entry = NewEntry {
                subject: submission.subject.clone(),
                seq,
                head: submission.head.clone(),
                outcome: submission.content.word().into(),
                plan: fingerprint.map(|it| (it.bound().clone(), lineage.unwrap_or(seq))),
                after: submission.after.clone(),
                run_url: submission.run_url.clone(),
                artifact: submission.artifact,
            };
            let added = self.store.add_entry(self.key(), &entry, json.as_deref());
            if added.await? {
                return Ok(());
            }
        }
    }

    async fn rows_of(&self, subject: &Subject) -> Result<Vec<EntryRow>> {
        Ok(self
            .store
            .entries_among(self.key(), [subject.clone()])
            .await?)
    }

    /// A sender can claim any fingerprint. So a review must also match every review in the
    /// lineage, or an approval given to a harmless-looking one would pass to the real plan.
    /// Also gives the first of those reviews.
    async fn continued_lineage(
        &self,
        rows: &[EntryRow],
        submission: &Submission,
    ) -> Result<Option<(i64, Option<Review>)>> {
        let last = rows
            .iter()
            .rev()
            .find_map(|row| Some((row, row.entry.plan.as_ref()?)));
        let Some((last, (fingerprint, lineage))) = last else {
            return Ok(None);
        };
        let spent = last.receipt.as_ref().map(|it| it.result) == Some(ApplyResult::Applied);
        if spent || !submission.repeats(&fingerprint.clone().into()) {
            return Ok(None);
        }
        let (mut seen, mut first) = (BTreeSet::new(), None);
        if let Content::Review(new) = &submission.content {
            for row in rows {
                if lineage_of(row) == Some(*lineage)
                    && seen.insert(&row.digest)
                    && let Some(old) = self.review(row).await?
                {
                    if !review::matches(&old, new) {
                        return Ok(None);
                    }
                    first.get_or_insert(old);
                }
            }
        }
        Ok(Some((*lineage, first)))
    }

    fn stored(&self, row: &EntryRow) -> Option<Stored> {
        let digest = row.entry.plan.as_ref().and(row.digest.as_ref())?;
        let settings = match &self.keep {
            Keep::Only(_, settings) | Keep::Upstream(.., settings) => settings,
            Keep::All | Keep::Destroys(_) => "",
        };
        Some(Stored {
            subject: row.entry.subject.clone(),
            seq: row.entry.seq,
            key: format!("{digest} {settings} {}", crate::clock::today()),
        })
    }

    async fn review(&self, row: &EntryRow) -> Result<Option<Review>> {
        match self.stored(row) {
            Some(stored) => self.read(&stored).await.map(Some),
            None => Ok(None),
        }
    }

    async fn read(&self, at: &Stored) -> Result<Review> {
        let json = self
            .store
            .review_json(self.key(), &at.subject, at.seq)
            .await?;
        let review = block_in_place(|| Review::from_store(json.unwrap_or_default().as_bytes()));
        Ok(review.map_err(|_| store::Error::Corrupt("review"))?)
    }

    async fn errors(&self, row: &EntryRow) -> Result<Vec<Diagnostic>> {
        if row.digest.is_none() || row.entry.plan.is_some() {
            return Ok(Vec::new());
        }
        let json = self
            .store
            .review_json(self.key(), &row.entry.subject, row.entry.seq)
            .await?;
        let stored = serde_json::from_str::<Vec<_>>(&json.unwrap_or_default());
        let stored = stored.map_err(|_| store::Error::Corrupt("list of errors"))?;
        Ok(diagnostics::receive(&stored, &[]))
    }

    pub async fn judged_review(&self, stored: &Stored, config: &Config) -> Result<Review> {
        let review = self.read(stored).await?;
        Ok(block_in_place(|| {
            review.reapply(config, &[], crate::clock::today())
        }))
    }
}

/// A lineage keeps its first goal, since a later one may come after the approval.
fn to_store(review: &Review, first: Option<Review>) -> Option<String> {
    match first.filter(|it| it.goal != review.goal) {
        Some(Review { goal, .. }) => serde_json::to_string(&Review {
            goal,
            ..review.clone()
        }),
        None => serde_json::to_string(review),
    }
    .ok()
}

fn lineage_of(row: &EntryRow) -> Option<i64> {
    row.entry.plan.as_ref().map(|plan| plan.1)
}

impl Ledger for SqlLedger {
    async fn set_halt(&mut self, stack: &StackName, head: &Sha, halt: Option<&Halt>) -> Result<()> {
        Ok(self.store.set_halt(self.key(), stack, head, halt).await?)
    }

    async fn locks(&mut self) -> Result<BTreeMap<StackName, PullNumber>> {
        Ok(self.store.locks(self.repo.id).await?)
    }

    async fn set_lock(&mut self, stack: &StackName, is_held: bool) -> Result<()> {
        Ok(self.store.set_lock(self.key(), stack, is_held).await?)
    }

    fn keep(&mut self, keep: Keep) {
        self.keep = keep;
    }

    async fn entries(&mut self, config: &Config) -> Result<Vec<Entry>> {
        self.list(config).await
    }

    async fn record(&mut self, submission: &Submission, _: &Config) -> Result<()> {
        self.add(submission).await
    }

    async fn mark_shown(&mut self, entry: &Entry, plan: &Planned, shown: Shown) -> Result<()> {
        let counts = self.listed(&entry.subject).map(|it| it.gist.counts);
        let record = AuditRecord {
            stack: entry.subject.to_string(),
            pull: Some(self.number),
            commit: Some(entry.head.to_string()),
            fingerprint: Some(plan.fingerprint().to_string()),
            run_url: entry.run_url.clone(),
            detail: counts.map(|it| crate::render::counts_phrase(&it)),
            ..AuditRecord::default()
        };
        // The log comes first: after a crash it may say this twice, but it never leaves it out.
        self.store
            .audit(&self.repo, AuditEvent::Shown, &record)
            .await?;
        self.store
            .mark_shown(self.key(), &entry.subject, plan.lineage, shown)
            .await?;
        Ok(())
    }
}
