//! An empty database for one world: SQLite, or PostgreSQL when `PLANWARD_TEST_STORE=postgres`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use url::Url;

use super::{Sql, stdout_of};
use crate::{http, keys};

pub enum Database {
    Sqlite(PathBuf),
    Postgres { server: String, name: String },
}

fn psql(server: &str, statement: &str) -> Command {
    let mut command = Command::new("psql");
    command.args(["--no-psqlrc", "--dbname", server, "--command", statement]);
    command
}

impl Database {
    /// The address of the PostgreSQL server, if that is the store to test.
    pub fn chosen_server() -> Option<String> {
        match env::var("PLANWARD_TEST_STORE").as_deref() {
            Ok("postgres") => Some(env::var("PLANWARD_TEST_POSTGRES_URL").expect(
                "PLANWARD_TEST_POSTGRES_URL is not set: source .ci/postgres.sh and run postgres_start",
            )),
            Ok("sqlite") | Err(_) => None,
            Ok(other) => panic!("PLANWARD_TEST_STORE is {other}, not sqlite or postgres"),
        }
    }

    pub fn sqlite(directory: &Path) -> Self {
        Self::Sqlite(directory.join("planward.db"))
    }

    pub fn postgres(server: String) -> Self {
        assert!(
            http::is_loopback(&server),
            "the test database must be on loopback"
        );
        let name = keys::random("planward_");
        stdout_of(&mut psql(&server, &format!("CREATE DATABASE {name}")));
        Self::Postgres { server, name }
    }

    pub fn url(&self) -> String {
        match self {
            Self::Sqlite(path) => format!("sqlite://{}", path.display()),
            Self::Postgres { server, name } => {
                let mut url = Url::parse(server).unwrap();
                url.set_path(name);
                url.into()
            }
        }
    }

    /// All that it holds. For SQLite that is its files, freed pages and the write-ahead log included.
    pub fn dump(&self) -> Vec<u8> {
        match self {
            Self::Sqlite(path) => {
                let log = fs::read(path.with_extension("db-wal")).unwrap_or_default();
                [fs::read(path).expect("there is no database"), log].concat()
            }
            Self::Postgres { .. } => {
                let options = ["--inserts", "--no-owner", "--no-privileges"];
                let dump = stdout_of(Command::new("pg_dump").args(options).arg(self.url()));
                // These lines hold a new random key each time, and are for psql alone.
                let is_key = |line: &&str| {
                    line.starts_with("\\restrict ") || line.starts_with("\\unrestrict ")
                };
                let lines = dump.split_inclusive('\n').filter(|line| !is_key(line));
                lines.collect::<String>().into_bytes()
            }
        }
    }

    pub fn restore(&self, dump: &[u8]) {
        match self {
            Self::Sqlite(path) => fs::write(path, dump).unwrap(),
            Self::Postgres { .. } => Sql::open(&self.url()).run(str::from_utf8(dump).unwrap()),
        }
    }

    /// Is the text stored anywhere?
    pub fn contains(&self, text: &str) -> bool {
        let dump = String::from_utf8_lossy(&self.dump()).into_owned();
        dump.contains(text) || dump.contains(&hex::encode(text))
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        if let Self::Postgres { server, name } = self {
            // The server is thrown away after the run, so a failure here leaves nothing behind.
            let _ = psql(server, &format!("DROP DATABASE {name} WITH (FORCE)")).output();
        }
    }
}
