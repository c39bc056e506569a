//! Today's date, and how long to wait before trying again.

use std::time::Duration;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

/// The date in UTC, so that a runner and the service agree on it.
pub fn today() -> Date {
    Timestamp::now().to_zoned_datetime(TimeZone::UTC).date()
}

/// Doubles `first` with each attempt, up to five minutes, and takes off a random part of up to
/// half, so that callers that failed together do not come back together.
pub fn backoff(attempt: u32, first: Duration) -> Duration {
    let doubled = first.saturating_mul(1 << attempt.saturating_sub(1).min(20));
    doubled
        .min(Duration::from_secs(300))
        .mul_f64(0.5 + fastrand::f64() / 2.0)
}
