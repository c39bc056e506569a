//! `planward stacks`.

mod changes;
mod discovery;
mod formats;
mod order;
#[path = "../checks/project.rs"]
mod project;
