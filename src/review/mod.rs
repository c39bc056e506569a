//! The review: what a plan does, with nothing secret left in it.

mod document;

pub use document::{Action, Change, Counts, Finding, Location, Review};
