//! Webhook deliveries, stored before they are acknowledged.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::Connection;

use super::{Result, Store, Task, now, time, to_json};

/// A delivery's id, its event, and its signal as JSON.
#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct NewDelivery(String, String, String);

impl NewDelivery {
    pub fn new(id: &str, event: &str, signal: &impl Serialize) -> Self {
        Self(id.to_owned(), event.to_owned(), to_json(signal))
    }
}

impl Store {
    /// Stores deliveries in one durable commit. A repeat of one that is stored changes nothing.
    pub async fn save_deliveries(&self, mut deliveries: Vec<NewDelivery>) -> Result<()> {
        // Replicas that take their locks in the same order cannot deadlock.
        deliveries.sort();
        sqlx::query(self.over_rows(
            "INSERT INTO deliveries (id, event, signal, received_at, dispatched)
             SELECT value->>0, value->>1, value->>2, $2, 0 FROM {rows} WHERE true
             ON CONFLICT (id) DO NOTHING",
        ))
        .bind(to_json(&deliveries))
        .bind(now())
        .execute(&self.writes)
        .await?;
        Ok(())
    }

    /// Those of `ids` that are not stored.
    pub async fn missing_deliveries(&self, ids: &[&str]) -> Result<Vec<String>> {
        let query = sqlx::query_scalar(self.over_rows(
            "SELECT value->>0 FROM {rows}
             WHERE NOT EXISTS (SELECT 1 FROM deliveries d WHERE d.id = value->>0)",
        ));
        Ok(query.bind(as_rows(ids)).fetch_all(&self.reads).await?)
    }

    /// The oldest deliveries that have not been turned into jobs. A signal that this release cannot
    /// read is `None`, so that it cannot hold up the rest.
    pub async fn waiting_deliveries<T: DeserializeOwned>(
        &self,
    ) -> Result<Vec<(String, Option<T>)>> {
        let rows: Vec<(String, String)> = sqlx::query_as(
            "SELECT id, signal FROM deliveries WHERE dispatched = 0 ORDER BY received_at LIMIT 500",
        )
        .fetch_all(&self.reads)
        .await?;
        let read = |(id, signal): (String, String)| (id, serde_json::from_str(&signal).ok());
        Ok(rows.into_iter().map(read).collect())
    }

    /// Turns the deliveries `ids` into `tasks` in one commit. With two, a crash of the database
    /// between them could lose the jobs and keep the marks.
    pub async fn dispatch(
        &self,
        ids: &[&str],
        tasks: &BTreeMap<Task, &str>,
        delay: Duration,
    ) -> Result<()> {
        let sql = self.over_rows(match self.is_postgres {
            // Another replica may be marking some of the same ones, in another order.
            true => {
                "UPDATE deliveries SET dispatched = 1 WHERE id = ANY (ARRAY(
                     SELECT id FROM deliveries WHERE id = ANY (ARRAY(SELECT value->>0 FROM {rows}))
                     FOR UPDATE SKIP LOCKED))"
            }
            false => {
                "UPDATE deliveries SET dispatched = 1 WHERE id IN (SELECT value->>0 FROM {rows})"
            }
        });
        let mark = sqlx::query(sql).bind(as_rows(ids));
        let mut connection = self.bookkeeping().await?;
        let mut transaction = connection.begin().await?;
        self.enqueue_all(&mut transaction, tasks, delay).await?;
        mark.execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// Deletes some of the deliveries from before `before`, and returns their number.
    pub(super) async fn delete_deliveries(&self, before: i64) -> Result<u64> {
        // The search reads the whole table, so it stays off the connection that writes.
        let query = "SELECT id FROM deliveries WHERE dispatched = 1 AND received_at < $1 LIMIT 500";
        let query = sqlx::query_scalar(query).bind(before);
        let ids: Vec<String> = query.fetch_all(&self.reads).await?;
        let sql = "DELETE FROM deliveries WHERE id IN (SELECT value->>0 FROM {rows})";
        let query = sqlx::query(self.over_rows(sql)).bind(as_rows(&ids));
        let mut connection = self.bookkeeping().await?;
        Ok(query.execute(&mut *connection).await?.rows_affected())
    }

    /// Every delivery that GitHub attempted before this time has been accounted for.
    pub async fn recovered_until(&self) -> Result<Option<Timestamp>> {
        let query = sqlx::query_scalar("SELECT at FROM marks WHERE name = 'recovered'");
        Ok(query.fetch_optional(&self.reads).await?.map(time))
    }

    pub async fn set_recovered_until(&self, at: Timestamp) -> Result<()> {
        let query = sqlx::query(
            "INSERT INTO marks (name, at) VALUES ('recovered', $1)
             ON CONFLICT (name) DO UPDATE SET at = $1",
        );
        let query = query.bind(at.as_millisecond());
        query.execute(&self.writes).await?;
        Ok(())
    }
}

fn as_rows(ids: &[impl Serialize]) -> String {
    to_json(&ids.iter().map(|id| [id]).collect::<Vec<_>>())
}
