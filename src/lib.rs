//! planward reviews Terraform and OpenTofu plans on pull requests.
//!
//! `docs/architecture.md` maps the modules.

mod api;
pub mod approval;
mod audit;
pub mod checks;
pub mod cli;
mod clock;
pub mod config;
pub mod doctor;
mod drift;
pub mod fingerprint;
mod gate;
mod github;
pub mod init;
mod ledger;
pub mod names;
pub mod plan;
mod pull_request;
pub mod redact;
pub mod render;
pub mod review;
mod server;
mod signals;
mod size;
pub mod source;
pub mod stacks;
mod store;
pub mod text;
