//! A connection to the service's database, such as an operator has.

use sqlx::{AnyConnection, AssertSqlSafe, Connection};

use crate::http::RUNTIME;

pub struct Sql(AnyConnection);

impl Sql {
    /// A SQLite file is created if it is missing.
    pub fn open(url: &str) -> Self {
        sqlx::any::install_default_drivers();
        let url = match url.starts_with("sqlite:") {
            true => format!("{url}?mode=rwc"),
            false => url.to_owned(),
        };
        Self(RUNTIME.block_on(AnyConnection::connect(&url)).unwrap())
    }

    /// Runs any number of statements.
    #[track_caller]
    pub fn run(&mut self, script: &str) {
        let script = sqlx::raw_sql(AssertSqlSafe(script));
        RUNTIME.block_on(script.execute(&mut self.0)).unwrap();
    }

    /// The one column of a query, which is text.
    #[track_caller]
    pub fn texts(&mut self, query: &str) -> Vec<String> {
        let query = sqlx::query_scalar(AssertSqlSafe(query));
        RUNTIME.block_on(query.fetch_all(&mut self.0)).unwrap()
    }

    /// `rows` is a table, with any `WHERE` after it.
    #[track_caller]
    pub fn count(&mut self, rows: &str) -> i64 {
        let query = sqlx::query_scalar(AssertSqlSafe(format!("SELECT COUNT(*) FROM {rows}")));
        RUNTIME.block_on(query.fetch_one(&mut self.0)).unwrap()
    }
}
