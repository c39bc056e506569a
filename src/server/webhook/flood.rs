//! Tells when webhooks come so fast that jobs must give way to them.

use std::time::{Duration, Instant};

const WINDOW: Duration = Duration::from_millis(250);

/// More deliveries than this in a window, which is 200 a second, are a flood.
const MOST: usize = 50;

pub struct Gauge {
    opened: Instant,
    count: usize,
    flooded_until: Instant,
}

impl Gauge {
    pub fn new(now: Instant) -> Self {
        Self {
            opened: now,
            count: 0,
            flooded_until: now,
        }
    }

    pub fn count(&mut self, now: Instant) {
        if now > self.opened + WINDOW {
            (self.opened, self.count) = (now, 0);
        }
        self.count += 1;
        if self.count > MOST {
            self.flooded_until = now + WINDOW;
        }
    }

    pub fn is_flooded(&self, now: Instant) -> bool {
        now < self.flooded_until
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_lasts_while_the_rate_does() {
        for (apart, is_flood) in [(2, true), (10, false)] {
            let mut now = Instant::now();
            let mut gauge = Gauge::new(now);
            for delivery in 0..1000 {
                now += Duration::from_millis(apart);
                gauge.count(now);
                assert_eq!(gauge.is_flooded(now), is_flood && delivery >= MOST);
            }
            assert!(!gauge.is_flooded(now + WINDOW));
        }
    }
}
