//! Asks the service which commit each stack was last brought to.

use std::collections::BTreeMap;

use super::backend::Backend;
use super::context::Remote;
use crate::api::Applied;
use crate::cli::block_on;
use crate::cli::outcome::Failure;
use crate::names::{Sha, StackName};

pub fn applied_commits(remote: &Remote) -> Result<BTreeMap<StackName, Sha>, Failure> {
    let context = remote.context()?;
    let backend = context.server.as_ref().map(|_| Backend::new(&context));
    let Some(Backend::Service(service)) = backend.transpose()? else {
        return Err(Failure::new(
            "`--since-applied` needs the service",
            "name it with `--server`, or use `--changed-since`",
        ));
    };
    block_on(async { Ok(service.get::<Applied>("applied", &()).await?.stacks) })
}
