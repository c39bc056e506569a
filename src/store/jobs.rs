//! The queue of work. A task has one row however often it is asked for, and one worker at a time.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use sqlx::AnyConnection;

use super::{PullKey, Result, Store, from_now, new_secret, now, to_json};
use crate::names::{PullNumber, RepoId, Sha};

/// Work that reads GitHub's present state, so that doing it twice, or late, does no harm.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Task {
    /// Bring a pull request in line with its reviews.
    Pull { repo: RepoId, number: PullNumber },
    /// Take in the artifacts and the result of a workflow run.
    Run { repo: RepoId, run: i64 },
    /// Answer the commands in a comment.
    Command {
        repo: RepoId,
        number: PullNumber,
        comment: i64,
    },
    /// Look at the pull requests whose applies this run, which has failed, left undone.
    Halted { repo: RepoId, run: i64 },
    /// Deliver a stored alert.
    Alert { repo: RepoId, id: String },
    /// Report on a merge queue's commit.
    Queue {
        repo: RepoId,
        commit: Sha,
        branch: String,
    },
    /// Look again at every open pull request.
    Repo { repo: RepoId },
    /// Report the drift checks that have stopped arriving.
    Overdue { repo: RepoId },
    /// Fetch the receipts that runners could not deliver.
    Receipts { repo: RepoId },
    /// Make up for any webhook about a repository that may have been missed.
    CatchUp { repo: RepoId },
    /// Catch up with every repository of an installation.
    Installation { id: i64 },
    /// Ask GitHub for the webhooks that did not arrive.
    Recover,
    /// Delete what is past its retention.
    Tidy,
}

impl From<PullKey> for Task {
    fn from(PullKey { repo, number }: PullKey) -> Self {
        Self::Pull { repo, number }
    }
}

/// A task that a worker holds.
pub struct Job {
    /// `None` for a task that only a newer release knows.
    pub task: Option<Task>,
    /// The task as it is stored, which names it in logs.
    pub name: String,
    /// The last webhook delivery that asked for it.
    pub delivery: Option<String>,
    /// This attempt's number, from 1.
    pub attempt: u32,
    requested: i64,
    lease: String,
}

/// What becomes of a job that failed.
pub struct Retry {
    pub wait: Duration,
    pub set_aside: bool,
    /// How many attempts count against it so far.
    pub attempts: u32,
}

/// `$1` lists each task with the delivery that asks for it.
const ENQUEUE: &str = "
    INSERT INTO jobs (task, delivery, requested, finished, run_at, attempts, leased_until,
                      set_aside, requested_at)
    SELECT value->>0, value->>1, 1, 0, $2, 0, 0, 0, $2 FROM {rows} WHERE true
    ON CONFLICT (task) DO UPDATE SET
        delivery = COALESCE(excluded.delivery, jobs.delivery), requested = jobs.requested + 1,
        run_at = CASE WHEN jobs.run_at < $2 THEN jobs.run_at ELSE $2 END,
        attempts = 0, set_aside = 0, requested_at = $2
    RETURNING requested";

impl Store {
    /// Asks for `task` to run within `delay`, and returns a ticket for [`Store::has_run`].
    pub async fn enqueue(&self, task: &Task, delay: Duration) -> Result<i64> {
        let query = sqlx::query_scalar(self.over_rows(ENQUEUE));
        let query = query
            .bind(to_json(&[[to_json(task)]]))
            .bind(from_now(delay));
        let mut tickets = query.fetch_all(&self.writes).await?;
        Ok(tickets.pop().unwrap_or_default())
    }

    /// Asks for each task on behalf of a stored delivery. The map's order keeps replicas from
    /// deadlocking.
    pub(super) async fn enqueue_all(
        &self,
        connection: &mut AnyConnection,
        tasks: &BTreeMap<Task, &str>,
        delay: Duration,
    ) -> Result<()> {
        let rows: Vec<_> = tasks.iter().map(|(task, id)| (to_json(task), id)).collect();
        let query = sqlx::query(self.over_rows(ENQUEUE));
        let query = query.bind(to_json(&rows)).bind(from_now(delay));
        query.execute(connection).await?;
        Ok(())
    }

    /// Whether a run that started after `ticket` was given has finished, or the job is set aside.
    pub async fn has_run(&self, task: &Task, ticket: i64) -> Result<bool> {
        let query = "SELECT task FROM jobs WHERE task = $1 AND finished < $2 AND set_aside = 0";
        let query = sqlx::query(query).bind(to_json(task)).bind(ticket);
        Ok(query.fetch_optional(&self.reads).await?.is_none())
    }

    /// How long until some job can be claimed.
    pub async fn next_job_in(&self) -> Result<Option<Duration>> {
        let query = "SELECT run_at FROM jobs WHERE leased_until < $1 ORDER BY run_at LIMIT 1";
        let query = sqlx::query_scalar(query).bind(now());
        let run_at: Option<i64> = query.fetch_optional(&self.reads).await?;
        Ok(run_at.map(|at| Duration::from_millis((at - now()).try_into().unwrap_or(0))))
    }

    /// Takes the job that has been due for longest. It goes back in the queue when `lease` ends.
    pub async fn claim_job(&self, lease: Duration) -> Result<Option<Job>> {
        let (token, mut connection) = (new_secret(), self.bookkeeping().await?);
        // The outer test of `leased_until` is made again if another replica gets there first.
        let query = sqlx::query_as(
            "UPDATE jobs SET lease = $1, leased_until = $2, attempts = attempts + 1
             WHERE leased_until < $3 AND task = (
                 SELECT task FROM jobs WHERE run_at <= $3 AND leased_until < $3
                 ORDER BY run_at LIMIT 1)
             RETURNING task, delivery, requested, attempts",
        );
        let query = query.bind(&token).bind(from_now(lease)).bind(now());
        let row: Option<(String, Option<String>, i64, i64)> =
            query.fetch_all(&mut *connection).await?.pop();
        Ok(row.map(|(name, delivery, requested, attempts)| Job {
            task: serde_json::from_str(&name).ok(),
            name,
            delivery,
            attempt: attempts.try_into().unwrap_or(u32::MAX),
            requested,
            lease: token,
        }))
    }

    /// False if the lease has been lost, in which case the work must stop.
    pub async fn extend_lease(&self, job: &Job, lease: Duration) -> Result<bool> {
        let query = sqlx::query("UPDATE jobs SET leased_until = $3 WHERE task = $1 AND lease = $2");
        let query = query.bind(&job.name).bind(&job.lease).bind(from_now(lease));
        // Durable, since the worker outlives a crash of PostgreSQL and trusts this answer.
        Ok(query.execute(&self.writes).await?.rows_affected() == 1)
    }

    /// Ends a job. If it was asked for again meanwhile, it runs again after `pause`.
    pub async fn finish_job(&self, job: &Job, pause: Duration) -> Result<()> {
        let mut connection = self.bookkeeping().await?;
        let delete =
            sqlx::query("DELETE FROM jobs WHERE task = $1 AND lease = $2 AND requested = $3");
        let delete = delete.bind(&job.name).bind(&job.lease).bind(job.requested);
        if delete.execute(&mut *connection).await?.rows_affected() == 0 {
            sqlx::query(
                "UPDATE jobs SET finished = $3, run_at = $4, lease = NULL, leased_until = 0
                 WHERE task = $1 AND lease = $2",
            )
            .bind(&job.name)
            .bind(&job.lease)
            .bind(job.requested)
            .bind(from_now(pause))
            .execute(&mut *connection)
            .await?;
        }
        Ok(())
    }

    /// Puts a job back for another attempt. A request that came meanwhile may have brought the
    /// cure, so it keeps the job from being set aside.
    pub async fn retry_job(&self, job: &Job, retry: &Retry, error: &str) -> Result<()> {
        sqlx::query(
            "UPDATE jobs SET lease = NULL, leased_until = 0, last_error = $6,
                 run_at = CASE WHEN requested > $3 AND $5 = 1 THEN run_at ELSE $4 END,
                 set_aside = CASE WHEN requested > $3 THEN 0 ELSE $5 END,
                 attempts = CASE WHEN requested > $3 THEN 0 ELSE $7 END
             WHERE task = $1 AND lease = $2",
        )
        .bind(&job.name)
        .bind(&job.lease)
        .bind(job.requested)
        .bind(from_now(retry.wait))
        .bind(i64::from(retry.set_aside))
        .bind(error.replace('\0', ""))
        .bind(i64::from(retry.attempts))
        .execute(&mut *self.bookkeeping().await?)
        .await?;
        Ok(())
    }

    /// How much work is pending, stored deliveries included, and how many jobs are set aside. A job
    /// that was asked to wait is no backlog until it is due `within` this time.
    pub async fn count_jobs(&self, within: Duration) -> Result<(i64, i64)> {
        let query = sqlx::query_as(
            "SELECT (SELECT COUNT(*) FROM deliveries WHERE dispatched = 0)
                        + (SELECT COUNT(*) FROM jobs WHERE set_aside = 0
                           AND (run_at <= $1 OR requested_at <= $1 OR attempts > 0)),
                    (SELECT COUNT(*) FROM jobs WHERE set_aside = 1)",
        );
        Ok(query.bind(from_now(within)).fetch_one(&self.reads).await?)
    }

    /// Each job that is set aside, with its last error.
    pub async fn jobs_set_aside(&self) -> Result<Vec<(String, Option<String>)>> {
        let query = "SELECT task, last_error FROM jobs WHERE set_aside = 1 ORDER BY requested_at";
        Ok(sqlx::query_as(query).fetch_all(&self.reads).await?)
    }

    /// Makes every job that is set aside due now, and returns their number.
    pub async fn revive_jobs(&self) -> Result<u64> {
        let query = "UPDATE jobs SET set_aside = 0, attempts = 0, run_at = $1 WHERE set_aside = 1";
        Ok(sqlx::query(query)
            .bind(now())
            .execute(&self.writes)
            .await?
            .rows_affected())
    }
}
