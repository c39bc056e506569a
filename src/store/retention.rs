//! Deletes what is old. The audit log, the passes and the applies are kept for ever.

use super::{Result, Store, now};

const DAY: i64 = 24 * 60 * 60 * 1000;

/// GitHub redelivers for up to seven days, and a repeat must be recognised for that long.
const DELIVERY_DAYS: i64 = 8;

/// In this order, a run that is cut short leaves a pull request with no review, which refuses.
const OLD_PULLS: [&str; 3] = [
    "DELETE FROM entries WHERE (repo_id, pull) IN
         (SELECT repo_id, number FROM pulls WHERE is_open = 0 AND updated_at < $1)",
    "DELETE FROM showings WHERE (repo_id, pull) IN
         (SELECT repo_id, number FROM pulls WHERE is_open = 0 AND updated_at < $1)",
    "DELETE FROM pulls WHERE is_open = 0 AND updated_at < $1",
];

const OLD_SESSIONS: &str = "DELETE FROM sessions WHERE expires_at < $1";

const OLD_EVENTS: [&str; 2] = [
    "DELETE FROM deliveries WHERE dispatched = 1 AND received_at < $1",
    "DELETE FROM jobs WHERE set_aside = 1 AND requested_at < $1",
];

impl Store {
    /// Deletes the reviews of closed pull requests that nothing has touched for `days`, and old
    /// deliveries and sessions. Returns the number of rows.
    pub async fn tidy(&self, days: u32) -> Result<u64> {
        let pulls = OLD_PULLS.map(|sql| (sql, i64::from(days)));
        let events = OLD_EVENTS.map(|sql| (sql, DELIVERY_DAYS));
        let mut deleted = 0;
        for (sql, days) in pulls.into_iter().chain(events).chain([(OLD_SESSIONS, 0)]) {
            let query = sqlx::query(sql).bind(now() - days * DAY);
            deleted += query.execute(&self.writes).await?.rows_affected();
        }
        Ok(deleted)
    }
}
