//! Does something at a steady rate, and sums up how long it took.

use std::fmt;
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

pub const PER_SECOND: u32 = 500;

/// Sorted.
pub struct Times(Vec<Duration>);

impl Times {
    pub fn percentile(&self, percent: usize) -> Duration {
        self.0[(self.0.len() * percent).div_ceil(100) - 1]
    }
}

impl FromIterator<Duration> for Times {
    fn from_iter<T: IntoIterator<Item = Duration>>(times: T) -> Self {
        let mut times = Vec::from_iter(times);
        times.sort();
        Self(times)
    }
}

impl fmt::Display for Times {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [median, high, most] = [50, 99, 100].map(|it| self.percentile(it).as_secs_f64() * 1e3);
        write!(
            to,
            "p50 {median:6.2} ms  p99 {high:6.2} ms  max {most:7.2} ms"
        )
    }
}

/// Gives the lanes turns for `seconds`. Each has a thread, and is told a turn's number and when it
/// was due, so a slow turn holds up no other lane.
pub fn at_a_steady_rate(
    seconds: u32,
    lanes: Vec<impl FnMut(u32, Instant) -> Duration + Send>,
) -> Vec<Duration> {
    let (start, width) = (Instant::now() + Duration::from_millis(100), lanes.len());
    scope(|threads| {
        let mut running = Vec::new();
        for (first, mut lane) in (0..).zip(lanes) {
            let take_turn = move |turn: u32| {
                let due = start + Duration::from_secs(turn.into()) / PER_SECOND;
                sleep(due.saturating_duration_since(Instant::now()));
                lane(turn, due)
            };
            let turns = (first..seconds * PER_SECOND).step_by(width);
            running.push(threads.spawn(|| Vec::from_iter(turns.map(take_turn))));
        }
        let ended = running.into_iter().map(|lane| lane.join().unwrap());
        ended.flatten().collect()
    })
}
