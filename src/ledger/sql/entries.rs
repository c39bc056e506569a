//! Makes entries of the rows. Each review is read by itself, and only if what is needed of it is not
//! remembered.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::{Listed, SqlLedger, Stored, lineage_of};
use crate::approval::{Entry, Outcome, Planned, Requirement, Subject, needs};
use crate::config::Config;
use crate::fingerprint::Fingerprints;
use crate::ledger::{Keep, Result, outcome_of};
use crate::memo::{self, Memo};
use crate::names::{PullNumber, Sha, StackName};
use crate::render::words;
use crate::review::{Change, Counts};
use crate::store::EntryRow;

/// With more subjects than this, a page of them all gets only the gist of each review.
const MANY: usize = 10;

/// What an entry takes from its review.
#[derive(Clone)]
pub struct Gist {
    fingerprints: Fingerprints,
    requirement: Requirement,
    changes_nothing: bool,
    pub counts: Counts,
    /// Its counts and the like, in words.
    pub summary: String,
}

static GISTS: Memo<Gist> = Memo::new(2 << 20);

/// The applies that may have outdated a plan: each stack's last, with its commit and its time.
type Applies = BTreeMap<StackName, (Option<PullNumber>, Sha, Timestamp)>;

impl SqlLedger {
    pub(super) async fn list(&mut self, config: &Config) -> Result<Vec<Entry>> {
        let rows = self.wanted_rows().await?;
        let histories = rows.chunk_by(|a, b| a.entry.subject == b.entry.subject);
        let histories = Vec::from_iter(histories.filter_map(<[_]>::split_last));
        let mut applies = Applies::new();
        let first = histories.iter().map(|it| it.0.created_at).min();
        if let Some(since) = first.filter(|_| !self.is_merged) {
            for (apply, at) in self.store.applies_since(self.repo.id, since).await? {
                applies.insert(apply.stack, (apply.pull, apply.commit, at));
            }
        }
        self.listed.clear();
        let mut halts = self.store.halts(self.key()).await?;
        let (mut entries, is_many) = (Vec::new(), histories.len() > MANY);
        for history in histories {
            let mut entry = self.entry(history, &applies, config, is_many).await?;
            entry.halt = halts.remove(&(entry.subject.key(), entry.head.to_string()));
            entries.push(entry);
        }
        self.rows = rows;
        Ok(entries)
    }

    async fn wanted_rows(&self) -> Result<Vec<EntryRow>> {
        let Keep::Upstream(stack, upstream, _) = &self.keep else {
            return Ok(self.store.entries(self.key()).await?);
        };
        let mut stacks = upstream.clone();
        stacks.insert(stack.clone());
        // Its entry may name more of them, and may be replaced between two readings.
        loop {
            let both = |it: &StackName| [Subject::Stack(it.clone()), Subject::Removal(it.clone())];
            let subjects = stacks.iter().flat_map(both);
            let subjects = subjects.chain([Subject::Rules, Subject::Jobs]);
            let rows = self.store.entries_among(self.key(), subjects).await?;
            let own = rows
                .iter()
                .filter(|it| it.entry.subject.stack() == Some(stack));
            let count = stacks.len();
            stacks.extend(own.flat_map(|it| it.entry.after.iter().cloned()));
            if stacks.len() == count {
                return Ok(rows);
            }
        }
    }

    /// Gives `plan` as much of its reviews as is to be kept.
    async fn fill(
        &self,
        plan: &mut Planned,
        (newest, previous): (&Stored, Option<&Stored>),
        config: &Config,
        is_many: bool,
    ) -> Result<Gist> {
        let is_of = |stack: Option<&StackName>| stack == newest.subject.stack();
        let (is_whole, key) = match &self.keep {
            Keep::All => (true, None),
            Keep::Only(stack, _) => (is_of(stack.as_ref()), Some(memo::key(&[&newest.key]))),
            Keep::Upstream(stack, ..) => (is_of(Some(stack)), Some(memo::key(&[&newest.key]))),
            Keep::Destroys(stack) => (is_of(stack.as_ref()) || !is_many, None),
        };
        if let Some(gist) = key.filter(|_| !is_whole).and_then(|key| GISTS.get(key)) {
            return Ok(gist);
        }
        let mut review = self.judged_review(newest, config).await?;
        let gist = Gist {
            fingerprints: review.fingerprints(),
            requirement: needs(&review, config).requirement(),
            changes_nothing: review.changes_nothing(),
            counts: review.counts,
            summary: words::summary(&review),
        };
        if let Some(key) = key {
            GISTS.put(key, gist.clone(), 200);
        }
        if !is_whole {
            for change in review.changes.iter_mut().filter(|it| !it.destructive) {
                *change = Change {
                    address: change.address.clone(),
                    action: change.action,
                    ..Change::default()
                };
            }
        } else if let Some(previous) = previous {
            plan.previous = Some(self.judged_review(previous, config).await?.into());
        }
        plan.review = (is_whole || key.is_none()).then(|| Arc::new(review));
        Ok(gist)
    }

    async fn entry(
        &mut self,
        (newest, older): (&EntryRow, &[EntryRow]),
        applies: &Applies,
        config: &Config,
        is_many: bool,
    ) -> Result<Entry> {
        let stored = &newest.entry;
        let outcome = match &stored.plan {
            None => outcome_of(&stored.outcome),
            Some((fingerprint, lineage)) => {
                let mut shown = older.iter().rev().filter(|row| row.shown.is_some());
                let is_other_plan = |row: &EntryRow| lineage_of(row) != Some(*lineage);
                let replaced = shown.clone().any(is_other_plan);
                let previous =
                    shown.find(|row| is_other_plan(row) || row.entry.head != stored.head);
                let applied = match &stored.subject {
                    Subject::Stack(stack) => applies.get(stack),
                    _ => None,
                };
                let applied_since = applied
                    .filter(|(pull, _, at)| *at > newest.created_at && *pull != Some(self.number));
                let mut plan = Planned {
                    fingerprints: fingerprint.clone().into(),
                    seal: None,
                    requirement: Requirement::Approval,
                    changes_nothing: false,
                    lineage: *lineage,
                    replaced,
                    shown: newest.shown,
                    receipt: newest.receipt.clone(),
                    review: None,
                    previous: None,
                    outdated_by: applied_since.map(|it| it.1.clone()),
                };
                if let Some(review) = self.stored(newest) {
                    let previous = previous.and_then(|row| self.stored(row));
                    let reviews = (&review, previous.as_ref());
                    let gist = self.fill(&mut plan, reviews, config, is_many).await?;
                    plan.fingerprints = gist.fingerprints.clone();
                    (plan.requirement, plan.changes_nothing) =
                        (gist.requirement, gist.changes_nothing);
                    let listed = Listed {
                        review,
                        previous,
                        gist,
                    };
                    self.listed.insert(stored.subject.clone(), listed);
                }
                Outcome::Planned(Box::new(plan))
            }
        };
        Ok(Entry {
            subject: stored.subject.clone(),
            head: stored.head.clone(),
            outcome,
            after: stored.after.clone(),
            run_url: stored.run_url.clone(),
            errors: self.errors(newest).await?,
            halt: None,
        })
    }
}
