//! Decides what becomes of a job that failed.

use std::time::Duration;

use crate::clock::backoff;
use crate::store::{self, Retry};
use crate::{github, ledger};

const FIRST_WAIT: Duration = Duration::from_millis(250);

/// Attempts at a fault that may pass by itself, which take about two minutes, and at any other.
const PASSING_ATTEMPTS: u32 = 10;
const LASTING_ATTEMPTS: u32 = 3;

/// A job that is set aside is still tried this often, by its kind of fault.
const PASSING_WAIT: Duration = Duration::from_secs(2 * 60);
const LASTING_WAIT: Duration = Duration::from_secs(15 * 60);
const FATAL_WAIT: Duration = Duration::from_secs(24 * 3600);

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Failed(ledger::Error),
    #[error("the job panicked")]
    Panicked,
    #[error(
        "the service died, or lost its lease, each time that it ran this job\n\
         help: see whether it ran out of memory, then run `planward jobs --retry`"
    )]
    Fatal,
}

impl Fault {
    /// An attempt that records its end leaves a lower count than this, so only a job that takes the
    /// service down with it gets so far.
    pub fn before(attempt: u32) -> Option<Self> {
        (attempt > PASSING_ATTEMPTS).then_some(Self::Fatal)
    }

    /// How long GitHub has asked to be left alone.
    pub fn rate_limit(&self) -> Option<Duration> {
        match self {
            Self::Failed(ledger::Error::GitHub(github::Error::RateLimited { wait })) => Some(*wait),
            _ => None,
        }
    }

    pub fn retry(&self, attempt: u32) -> Retry {
        use ledger::Error::{GitHub, Moved, Store};
        // The job is not at fault, so the attempt does not count.
        if let Some(wait) = self.rate_limit() {
            return Retry {
                wait: wait + backoff(attempt.min(5), FIRST_WAIT),
                set_aside: false,
                attempts: attempt.saturating_sub(1),
            };
        }
        let (allowed, aside_wait) = match self {
            Self::Failed(GitHub(error)) if error.is_transient() => (PASSING_ATTEMPTS, PASSING_WAIT),
            Self::Failed(Store(store::Error::Sql(_)) | Moved) => (PASSING_ATTEMPTS, PASSING_WAIT),
            Self::Failed(_) | Self::Panicked => (LASTING_ATTEMPTS, LASTING_WAIT),
            Self::Fatal => (0, FATAL_WAIT),
        };
        let set_aside = attempt >= allowed;
        Retry {
            wait: match set_aside {
                true => aside_wait,
                false => backoff(attempt, FIRST_WAIT),
            },
            set_aside,
            attempts: attempt.min(PASSING_ATTEMPTS - 1),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What follows each of thirty attempts in a row that meet `error`.
    fn retries(error: github::Error) -> Vec<Retry> {
        let (fault, mut attempts) = (Fault::Failed(error.into()), 0);
        let attempt = |_| {
            assert!(Fault::before(attempts + 1).is_none());
            let retry = fault.retry(attempts + 1);
            attempts = retry.attempts;
            retry
        };
        (0..30).map(attempt).collect()
    }

    #[test]
    fn an_outage_backs_off_with_jitter_and_sets_the_job_aside_at_the_tenth_attempt() {
        let (call, cause) = Default::default();
        let retries = retries(github::Error::Unavailable { call, cause });
        let (before, after) = retries.split_at(9);
        for (doublings, retry) in (0..).zip(before) {
            let longest = FIRST_WAIT * 2u32.pow(doublings);
            assert!(!retry.set_aside && (longest / 2..longest).contains(&retry.wait));
        }
        let is_aside = |it: &Retry| it.set_aside && it.wait == PASSING_WAIT;
        assert!(after.iter().all(is_aside));
    }

    #[test]
    fn a_rate_limit_is_waited_out_and_never_sets_a_job_aside() {
        let wait = Duration::from_secs(60);
        let retries = retries(github::Error::RateLimited { wait });
        assert!(retries.iter().all(|it| !it.set_aside && it.wait > wait));
    }
}
