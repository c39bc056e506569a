//! The commands for whoever runs the service.

mod audit;
mod doctor;
mod health;
mod jobs;
mod token;

use super::outcome::{Exit, Outcome};
use crate::server;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run the service
    Serve(Box<server::Flags>),
    /// Manage the service's API tokens, for CI systems other than GitHub Actions
    Token(token::Args),
    /// List the service's jobs that keep failing
    Jobs(jobs::Args),
    /// Check an installation, and say how to mend each fault
    Doctor(Box<doctor::Args>),
    /// Exit 0 if the service on this machine is alive
    Health(health::Args),
    /// Search and export the service's audit log, or say which commit is live in each stack
    Audit(audit::Args),
}

pub fn run(command: Command) -> Outcome {
    super::block_on(async {
        match command {
            Command::Serve(flags) => Ok(server::serve(*flags).await.map(|()| Exit::Fine)?),
            Command::Token(args) => token::run(args).await,
            Command::Audit(args) => audit::run(args).await,
            Command::Jobs(args) => jobs::run(args).await,
            Command::Doctor(args) => doctor::run(*args).await,
            Command::Health(args) => health::run(args).await,
        }
    })
}
