//! The commands that need no network.

use super::outcome::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {}

pub fn run(command: Command) -> Outcome {
    match command {}
}
