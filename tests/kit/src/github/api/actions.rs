//! Workflow runs and their artifacts.

use super::Access::Read;
use super::{Answer, Call, Reply, Route};
use crate::github::model::{State, WorkflowRun};

pub const ROUTES: &[Route] = &[
    Route("GET /actions/runs", Read("actions"), list_runs),
    Route("GET /actions/runs/{run_id}", Read("actions"), get_run),
    Route(
        "GET /actions/runs/{run_id}/artifacts",
        Read("actions"),
        list_artifacts,
    ),
    Route(
        "GET /actions/artifacts/{artifact_id}/{archive_format}",
        Read("actions"),
        download,
    ),
];

fn run<'a>(state: &'a State, call: &Call, id: u64) -> Result<&'a WorkflowRun, Reply> {
    state
        .runs
        .get(&id)
        .filter(|run| run.repo == call.repo)
        .ok_or_else(Reply::not_found)
}

/// Newest first. `status` takes a status or a conclusion.
fn list_runs(state: &mut State, call: &Call) -> Answer {
    let runs = state
        .runs
        .values()
        .rev()
        .filter(|run| run.repo == call.repo && call.wants("head_sha", &run.head_sha))
        .filter(|run| call.wants("event", run.event) && call.wants("branch", &run.head_branch))
        .filter(|run| match &run.conclusion {
            Some(conclusion) => {
                call.wants("status", "completed") || call.wants("status", conclusion)
            }
            None => call.wants("status", "in_progress"),
        });
    call.counted_page(state, "workflow_runs", runs, |run| state.run_json(run))
}

fn get_run(state: &mut State, call: &Call) -> Answer {
    Ok(Reply::ok(state.run_json(run(
        state,
        call,
        call.id("run_id")?,
    )?)))
}

fn list_artifacts(state: &mut State, call: &Call) -> Answer {
    let run = run(state, call, call.id("run_id")?)?;
    let artifacts = state
        .artifacts
        .values()
        .filter(|artifact| artifact.run == run.id && call.wants("name", &artifact.name));
    call.counted_page(state, "artifacts", artifacts, |artifact| {
        state.artifact_json(artifact)
    })
}

fn download(state: &mut State, call: &Call) -> Answer {
    let artifact = state
        .artifacts
        .get(&call.id("artifact_id")?)
        .filter(|_| call.param("archive_format") == "zip")
        .ok_or_else(Reply::not_found)?;
    run(state, call, artifact.run)?;
    if artifact.expired {
        return Err(Reply::error(410, "Artifact has expired"));
    }
    Ok(Reply::redirect(format!(
        "{}/{}",
        state.storage_url, artifact.id
    )))
}
