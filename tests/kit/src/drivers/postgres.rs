//! A PostgreSQL server of a test's own, which it may stop and start.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use super::stdout_of;

/// The server lasts until the script's input ends, so it ends with the test however that ends.
const SCRIPT: &str = r#"
    source "$0" && trap postgres_stop EXIT && postgres_start >&2 || exit
    printf '%s\n' "$PLANWARD_TEST_POSTGRES_URL" "$PLANWARD_TEST_POSTGRES_CTL"
    read -r
"#;

pub struct Postgres {
    pub url: String,
    control: String,
    keeper: Child,
}

impl Postgres {
    pub fn start() -> Self {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../.ci/postgres.sh");
        let mut keeper = Command::new("bash");
        keeper.args(["-c", SCRIPT, script]);
        keeper.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut keeper = keeper.spawn().expect("cannot run bash");
        let mut lines = BufReader::new(keeper.stdout.take().unwrap()).lines();
        let mut line = || lines.next().expect("PostgreSQL did not start").unwrap();
        Self {
            url: line(),
            control: line(),
            keeper,
        }
    }

    /// Stops it with no checkpoint, so that it must recover from its log.
    pub fn crash(&self) {
        stdout_of(Command::new(&self.control).args(["stop", "--mode", "immediate"]));
    }

    pub fn resume(&self) {
        stdout_of(Command::new(&self.control).arg("start"));
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.keeper.wait();
    }
}
