//! Decides whether a plan needs approval, and whether it has it.

mod needs;

pub use needs::{Demand, Needs, needs};
