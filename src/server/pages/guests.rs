//! Anyone on GitHub may read a public repository's pages. Those use the App's rate limit, which
//! the gate needs, so people who cannot write to it share an allowance.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// At about five calls a page, this is a fifth of GitHub's smallest hourly limit.
const PAGES: u32 = 200;
const PERIOD: Duration = Duration::from_secs(3600);

/// For each installation, when its period began and how many pages were asked for since.
#[derive(Default)]
pub struct Guests(Mutex<HashMap<i64, (Instant, u32)>>);

impl Guests {
    /// Counts a page. False if it is one too many.
    pub fn admit(&self, installation: i64, now: Instant) -> bool {
        let mut periods = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (start, pages) = periods.entry(installation).or_insert((now, 0));
        if now.duration_since(*start) >= PERIOD {
            (*start, *pages) = (now, 0);
        }
        *pages = pages.saturating_add(1);
        *pages <= PAGES
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_installation_has_its_own_allowance_each_hour() {
        let (guests, start) = (Guests::default(), Instant::now());
        assert!((0..PAGES).all(|_| guests.admit(1, start)));
        assert!(!guests.admit(1, start + PERIOD / 2));
        assert!(guests.admit(2, start + PERIOD / 2));
        assert!(guests.admit(1, start + PERIOD));
    }
}
