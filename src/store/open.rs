//! Connects to the database and brings its schema up to date.

use std::time::Duration;

use sqlx::any::AnyPoolOptions;
use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::{Executor, SqlSafeStr};

use super::{Error, Result, Store};

pub const DEFAULT_URL: &str = "sqlite:planward.db";

const POSTGRES_CONNECTIONS: u32 = 10;
const SQLITE_READERS: u32 = 3;

/// A name, then the SQL for SQLite and for PostgreSQL. A released migration is never edited.
const MIGRATIONS: &[(&str, &str, &str)] = &[
    (
        "tables",
        include_str!("../../migrations/0001_tables.sql"),
        include_str!("../../migrations/0001_tables.sql"),
    ),
    (
        "audit",
        include_str!("../../migrations/0002_audit.sqlite.sql"),
        include_str!("../../migrations/0002_audit.postgres.sql"),
    ),
    (
        "drift",
        include_str!("../../migrations/0003_drift.sql"),
        include_str!("../../migrations/0003_drift.sql"),
    ),
    (
        "sessions",
        include_str!("../../migrations/0004_sessions.sql"),
        include_str!("../../migrations/0004_sessions.sql"),
    ),
];

impl Store {
    /// Opens the database at `url`. A SQLite file is created if it is missing.
    pub async fn open(url: &str) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let store = match url.split_once(':') {
            Some(("sqlite", _)) => Self::sqlite(url).await?,
            Some(("postgres" | "postgresql", _)) => Self::postgres(url).await?,
            _ => return Err(Error::UnknownScheme),
        };
        store.migrate().await?;
        if !store.is_postgres {
            // This changes the file, so it waits until the schema is known to be ours.
            store.writes.execute("PRAGMA journal_mode = WAL").await?;
        }
        Ok(store)
    }

    async fn sqlite(url: &str) -> Result<Self> {
        let url = match url.contains('?') {
            true => url.to_owned(),
            false => format!("{url}?mode=rwc"),
        };
        let pool = |size| pool(size).test_before_acquire(false);
        Ok(Self {
            writes: pool(1).connect(&url).await?,
            reads: pool(SQLITE_READERS).connect_lazy(&url)?,
            is_postgres: false,
        })
    }

    async fn postgres(url: &str) -> Result<Self> {
        let pool = pool(POSTGRES_CONNECTIONS).connect(url).await?;
        Ok(Self {
            writes: pool.clone(),
            reads: pool,
            is_postgres: true,
        })
    }

    /// On PostgreSQL, sqlx holds an advisory lock meanwhile, so replicas may start together.
    async fn migrate(&self) -> Result<()> {
        let migrations = (1..)
            .zip(MIGRATIONS)
            .map(|(version, &(name, sqlite, postgres))| {
                let sql = if self.is_postgres { postgres } else { sqlite };
                Migration::new(
                    version,
                    name.into(),
                    MigrationType::Simple,
                    sql.into_sql_str(),
                    false,
                )
            });
        let migrator = Migrator::with_migrations(migrations.collect());
        migrator
            .run(&self.writes)
            .await
            .map_err(|error| match error {
                MigrateError::VersionMissing(version) => Error::Newer(version),
                other => Error::Migrate(other),
            })
    }
}

fn pool(size: u32) -> AnyPoolOptions {
    // GitHub gives a webhook ten seconds, so a database that is down must fail sooner.
    AnyPoolOptions::new()
        .max_connections(size)
        .acquire_timeout(Duration::from_secs(5))
}
