//! planward reviews Terraform and OpenTofu plans on pull requests.
//!
//! `docs/architecture.md` maps the modules.

pub mod approval;
pub mod checks;
pub mod cli;
pub mod config;
pub mod fingerprint;
pub mod init;
pub mod names;
pub mod plan;
pub mod redact;
pub mod render;
pub mod review;
pub mod source;
pub mod stacks;
pub mod text;
