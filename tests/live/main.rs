//! Tests that need real Terraform, OpenTofu and other programs. `.ci/run` installs them.

mod act;
mod action;
mod cargo;
mod install;
mod installer;
mod lint;
mod openapi;
mod policy;
#[path = "../checks/project.rs"]
mod project;
#[path = "../ship/repository.rs"]
mod repository;
mod terragrunt;
