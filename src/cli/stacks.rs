//! `planward stacks`.

use super::outcome::{Failure, Outcome};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Outcome {
    Err(Failure::new("not available yet", "see `planward --help`"))
}
