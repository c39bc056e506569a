//! The repository that a route's path names.

use serde::Deserialize;

use crate::names::{InvalidName, RepoName};

#[derive(Deserialize)]
pub struct RepoPath {
    owner: String,
    repo: String,
}

impl RepoPath {
    pub fn name(&self) -> Result<RepoName, InvalidName> {
        format!("{}/{}", self.owner, self.repo).parse()
    }
}
