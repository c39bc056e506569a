//! Decides what becomes of a job that failed.

use std::time::Duration;

use crate::clock::backoff;
use crate::{github, ledger, store};

const FIRST_WAIT: Duration = Duration::from_millis(250);

/// Attempts at a fault that may pass by itself, which take about two minutes, and at any other.
const PASSING_ATTEMPTS: u32 = 10;
const LASTING_ATTEMPTS: u32 = 3;

/// A job that is set aside is still tried this often.
const ASIDE_WAIT: Duration = Duration::from_secs(15 * 60);

pub struct Retry {
    pub wait: Duration,
    pub set_aside: bool,
}

/// `error` is `None` when the job panicked.
pub fn retry(error: Option<&ledger::Error>, attempt: u32) -> Retry {
    let attempts = match error {
        // The job is not at fault, and GitHub has said when to come back.
        Some(ledger::Error::GitHub(github::Error::RateLimited { wait })) => {
            return Retry {
                wait: *wait + backoff(attempt.min(5), FIRST_WAIT),
                set_aside: false,
            };
        }
        Some(ledger::Error::GitHub(error)) if error.is_transient() => PASSING_ATTEMPTS,
        Some(ledger::Error::Store(store::Error::Sql(_)) | ledger::Error::Moved) => PASSING_ATTEMPTS,
        _ => LASTING_ATTEMPTS,
    };
    let set_aside = attempt >= attempts;
    Retry {
        wait: if set_aside {
            ASIDE_WAIT
        } else {
            backoff(attempt, FIRST_WAIT)
        },
        set_aside,
    }
}
