//! Getting planward running: `init`, `doctor`, `/setup` and the rest.

mod completions;
mod init;
#[path = "../checks/project.rs"]
mod project;
mod repository;

const BINARY: &str = env!("CARGO_BIN_EXE_planward");
