//! Tests that need real Terraform, OpenTofu and other programs. `.ci/run` installs them.

mod openapi;
mod policy;
#[path = "../checks/project.rs"]
mod project;
mod terragrunt;
