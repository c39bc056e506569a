//! Webhook deliveries, stored before they are acknowledged.

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Result, Store, now, time, to_json};

impl Store {
    /// Stores a delivery durably. A repeat of one that is stored already changes nothing.
    pub async fn save_delivery(
        &self,
        id: &str,
        event: &str,
        signal: &impl Serialize,
    ) -> Result<()> {
        sqlx::query(
            "INSERT INTO deliveries (id, event, signal, received_at, dispatched)
             VALUES ($1, $2, $3, $4, 0) ON CONFLICT (id) DO NOTHING",
        )
        .bind(id)
        .bind(event)
        .bind(to_json(signal))
        .bind(now())
        .execute(&self.writes)
        .await?;
        Ok(())
    }

    pub async fn has_delivery(&self, id: &str) -> Result<bool> {
        let query = sqlx::query("SELECT id FROM deliveries WHERE id = $1").bind(id);
        Ok(query.fetch_optional(&self.reads).await?.is_some())
    }

    pub async fn last_delivery_at(&self) -> Result<Option<Timestamp>> {
        let query = sqlx::query_scalar(
            "SELECT received_at FROM deliveries ORDER BY received_at DESC LIMIT 1",
        );
        Ok(query.fetch_optional(&self.reads).await?.map(time))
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

    pub async fn mark_dispatched(&self, ids: &[&str]) -> Result<()> {
        let sql = match self.is_postgres {
            true => {
                "UPDATE deliveries SET dispatched = 1
                 WHERE id IN (SELECT json_array_elements_text($1::json))"
            }
            false => {
                "UPDATE deliveries SET dispatched = 1 WHERE id IN (SELECT value FROM json_each($1))"
            }
        };
        sqlx::query(sql)
            .bind(to_json(&ids))
            .execute(&self.writes)
            .await?;
        Ok(())
    }
}
