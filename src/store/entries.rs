//! What was submitted on each pull request, and when it was shown.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sqlx::Row;
use sqlx::any::AnyRow;

use super::{Result, Store, digest, from_json, now, parsed, time, to_json};
use crate::approval::{ApplyResult, Receipt, Shown, Subject};
use crate::fingerprint::Fingerprint;
use crate::names::{PullNumber, RepoId, Sha, StackName};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct PullKey {
    pub repo: RepoId,
    pub number: PullNumber,
}

/// An entry, without its review.
pub struct NewEntry {
    pub subject: Subject,
    pub seq: i64,
    pub head: Sha,
    pub outcome: String,
    /// A plan's fingerprint and lineage.
    pub plan: Option<(Fingerprint, i64)>,
    pub after: Vec<StackName>,
    pub run_url: Option<String>,
    /// The id of the artifact that it came in.
    pub artifact: Option<i64>,
}

pub struct EntryRow {
    pub entry: NewEntry,
    /// Of its review, if it has one.
    pub digest: Option<String>,
    pub created_at: Timestamp,
    pub shown: Option<Shown>,
    pub receipt: Option<Receipt>,
}

fn read(row: &AnyRow) -> Result<EntryRow> {
    let text = |column: &str| row.try_get::<Option<String>, _>(column);
    let number = |column: &str| row.try_get::<Option<i64>, _>(column);
    let fingerprint = text("fingerprint")?.map(|it| parsed("fingerprint", &it));
    let while_open = number("while_open")? == Some(1);
    Ok(EntryRow {
        entry: NewEntry {
            subject: parsed("subject", row.try_get("name")?)?,
            seq: row.try_get("seq")?,
            head: parsed("commit", row.try_get("head")?)?,
            outcome: row.try_get("outcome")?,
            plan: fingerprint.transpose()?.zip(number("lineage")?),
            after: from_json("list of stacks", row.try_get("upstream")?)?,
            run_url: text("run_url")?,
            artifact: number("artifact")?,
        },
        digest: text("digest")?,
        created_at: time(row.try_get("created_at")?),
        shown: number("shown_at")?.map(|at| Shown {
            at: time(at),
            while_open,
        }),
        receipt: text("receipt")?
            .map(|it| from_json("receipt", &it))
            .transpose()?,
    })
}

macro_rules! entries_where {
    ($condition:literal) => {
        concat!(
            "SELECT e.name, e.seq, e.head, e.outcome, e.fingerprint, e.lineage, e.digest, e.upstream,
                    e.run_url, e.artifact, e.created_at, s.shown_at, s.while_open, s.receipt
             FROM entries e LEFT JOIN showings s USING (repo_id, pull, subject, lineage)
             WHERE ",
            $condition,
            " ORDER BY e.subject, e.seq"
        )
    };
}

impl Store {
    /// Every entry of a pull request, by subject and then oldest first.
    pub async fn entries(&self, key: PullKey) -> Result<Vec<EntryRow>> {
        let query = sqlx::query(entries_where!("e.repo_id = $1 AND e.pull = $2"))
            .bind(key.repo)
            .bind(key.number);
        query
            .fetch_all(&self.reads)
            .await?
            .iter()
            .map(read)
            .collect()
    }

    /// Those of some subjects.
    pub async fn entries_among(
        &self,
        key: PullKey,
        subjects: impl IntoIterator<Item = Subject>,
    ) -> Result<Vec<EntryRow>> {
        let keys = Vec::from_iter(subjects.into_iter().map(|it| [it.key()]));
        let query = sqlx::query(self.over_rows(entries_where!(
            "e.repo_id = $2 AND e.pull = $3 AND e.subject IN (SELECT value->>0 FROM {rows})"
        )));
        let query = query.bind(to_json(&keys)).bind(key.repo).bind(key.number);
        let rows = query.fetch_all(&self.reads).await?;
        rows.iter().map(read).collect()
    }

    /// How many stacks have an entry, for any head.
    pub async fn count_stacks(&self, key: PullKey) -> Result<i64> {
        let query = sqlx::query_scalar(
            "SELECT COUNT(DISTINCT subject) FROM entries
             WHERE repo_id = $1 AND pull = $2 AND subject NOT LIKE ':%'",
        );
        let query = query.bind(key.repo).bind(key.number);
        Ok(query.fetch_one(&self.reads).await?)
    }

    pub async fn has_entries(&self, repo: RepoId) -> Result<bool> {
        let query = sqlx::query("SELECT seq FROM entries WHERE repo_id = $1 LIMIT 1").bind(repo);
        Ok(query.fetch_optional(&self.reads).await?.is_some())
    }

    pub async fn review_json(
        &self,
        key: PullKey,
        subject: &Subject,
        seq: i64,
    ) -> Result<Option<String>> {
        let query = sqlx::query_scalar(
            "SELECT review FROM entries
             WHERE repo_id = $1 AND pull = $2 AND subject = $3 AND seq = $4",
        );
        let query = query.bind(key.repo).bind(key.number).bind(subject.key());
        Ok(query.bind(seq).fetch_one(&self.reads).await?)
    }

    /// False if another entry took its `seq` first.
    pub async fn add_entry(
        &self,
        key: PullKey,
        entry: &NewEntry,
        review: Option<&str>,
    ) -> Result<bool> {
        let added = sqlx::query(
            "INSERT INTO entries (repo_id, pull, subject, seq, name, head, outcome, fingerprint,
                                  lineage, digest, upstream, run_url, artifact, created_at, review)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)
             ON CONFLICT DO NOTHING",
        )
        .bind(key.repo)
        .bind(key.number)
        .bind(entry.subject.key())
        .bind(entry.seq)
        .bind(entry.subject.to_string())
        .bind(entry.head.as_str())
        .bind(&entry.outcome)
        .bind(entry.plan.as_ref().map(|plan| plan.0.as_str()))
        .bind(entry.plan.as_ref().map(|plan| plan.1))
        .bind(review.map(digest))
        .bind(to_json(&entry.after))
        .bind(entry.run_url.as_deref())
        .bind(entry.artifact)
        .bind(now())
        .bind(review)
        .execute(&self.writes)
        .await?;
        Ok(added.rows_affected() == 1)
    }

    /// Only the first time counts.
    pub async fn mark_shown(
        &self,
        key: PullKey,
        subject: &Subject,
        lineage: i64,
        shown: Shown,
    ) -> Result<()> {
        sqlx::query(
            "INSERT INTO showings (repo_id, pull, subject, lineage, shown_at, while_open)
             VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING",
        )
        .bind(key.repo)
        .bind(key.number)
        .bind(subject.key())
        .bind(lineage)
        .bind(shown.at.as_millisecond())
        .bind(i64::from(shown.while_open))
        .execute(&self.writes)
        .await?;
        Ok(())
    }

    /// Nothing replaces the receipt of an apply that succeeded.
    pub async fn save_receipt(
        &self,
        key: PullKey,
        stack: &StackName,
        lineage: i64,
        receipt: &Receipt,
    ) -> Result<()> {
        sqlx::query(
            "UPDATE showings SET receipt = $5, spent = $6
             WHERE repo_id = $1 AND pull = $2 AND subject = $3 AND lineage = $4 AND spent = 0",
        )
        .bind(key.repo)
        .bind(key.number)
        .bind(stack.key())
        .bind(lineage)
        .bind(to_json(receipt))
        .bind(i64::from(receipt.result == ApplyResult::Applied))
        .execute(&self.writes)
        .await?;
        Ok(())
    }

    pub async fn is_spent(&self, key: PullKey, stack: &StackName, lineage: i64) -> Result<bool> {
        let query = sqlx::query(
            "SELECT spent FROM showings
             WHERE repo_id = $1 AND pull = $2 AND subject = $3 AND lineage = $4 AND spent = 1",
        );
        let query = query
            .bind(key.repo)
            .bind(key.number)
            .bind(stack.key())
            .bind(lineage);
        Ok(query.fetch_optional(&self.reads).await?.is_some())
    }

    /// Pull requests whose newest plan of `stack` was shown and is not spent, newest first.
    pub async fn unapplied_pulls(
        &self,
        repo: RepoId,
        stack: &StackName,
        limit: i64,
    ) -> Result<Vec<PullNumber>> {
        let query = sqlx::query_scalar(
            "SELECT e.pull FROM entries e JOIN showings s USING (repo_id, pull, subject, lineage)
             WHERE e.repo_id = $1 AND e.subject = $2 AND s.spent = 0 AND e.seq = (
                 SELECT MAX(seq) FROM entries
                 WHERE repo_id = $1 AND subject = $2 AND pull = e.pull)
             ORDER BY e.created_at DESC LIMIT $3",
        );
        let query = query.bind(repo).bind(stack.key()).bind(limit);
        Ok(query.fetch_all(&self.reads).await?)
    }
}
