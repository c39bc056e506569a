//! Records how applies end, and fetches the receipts that runners could not deliver.
//!
//! A runner that cannot reach the service leaves its receipt in a warning on its job. That takes no
//! permission, and GitHub keeps it as an annotation that the App can read.

use std::collections::BTreeSet;
use std::time::Duration;

use super::Service;
use super::service::InstalledRepo;
use crate::approval::{ApplyResult, Receipt};
use crate::diagnostics::Damage;
use crate::gate::Verdict;
use crate::github::{self, Repo};
use crate::ledger;
use crate::names::StackName;
use crate::notify::{Alert, AlertKind};
use crate::render::comment;
use crate::store::{Apply, ApplyId, AuditEvent, PullKey, Result, Unreported};

/// A merged pull request with more stacks than this gathers its successful applies for a while, and
/// shows them together. Two writes for each of 300 would pass GitHub's limit of 500 an hour.
const MANY_STACKS: i64 = 60;
const GATHERING: Duration = Duration::from_secs(60);

pub async fn record(
    service: &Service,
    id: &ApplyId,
    apply: &Apply,
    result: ApplyResult,
    damage: Option<Damage>,
) -> Result<()> {
    let (store, repo, stack) = (&service.store, apply.repo, &apply.stack);
    for &(number, lineage) in &apply.spends {
        let receipt = Receipt {
            result,
            commit: apply.commit.to_string(),
            approvers: apply.approvers_of(number).to_vec(),
            run_url: apply.run_url.clone(),
        };
        let key = PullKey { repo, number };
        store.save_receipt(key, stack, lineage, &receipt).await?;
    }
    let has_failed = result == ApplyResult::Failed;
    if let Some(seq) = apply.pass.filter(|_| !has_failed) {
        store.settle_pass(repo, stack, seq).await?;
    }
    if let Some(repo) = store.repo(repo).await? {
        let event = match has_failed {
            true => AuditEvent::ApplyFailed,
            false => AuditEvent::Applied,
        };
        for record in apply.audit_records(apply.verdict.map(Verdict::name)) {
            store.audit(&repo, event, &record).await?;
        }
    }
    if has_failed {
        let alert = Alert {
            id: id.public_name(),
            comment: Some((
                comment::damage(damage.as_ref()),
                comment::AFTER_FAILURE.into(),
            )),
            ..Alert::new(
                AlertKind::ApplyFailed,
                stack,
                apply.pull,
                apply.run_url.as_deref(),
            )
        };
        service.alert(repo, &alert).await?;
    }
    store.finish_apply(id, apply, result).await
}

/// Frees the stack, and has the pull requests that the apply concerns brought up to date.
pub async fn announce(
    service: &Service,
    id: &ApplyId,
    apply: &Apply,
    result: ApplyResult,
) -> Result<()> {
    let (store, repo) = (&service.store, apply.repo);
    store.release_claim(id).await?;
    let open = BTreeSet::from_iter(store.open_pulls_with(repo, &apply.stack).await?);
    let mut told = open.clone();
    told.extend(apply.spends.iter().map(|(number, _)| number));
    for number in told {
        let key = PullKey { repo, number };
        let is_routine = result != ApplyResult::Failed && !open.contains(&number);
        match is_routine && store.count_stacks(key).await? > MANY_STACKS {
            true => store.enqueue(&key.into(), GATHERING).await?,
            false => service.request(&key.into()).await?,
        };
    }
    Ok(())
}

/// Records the receipts that were left for one stack, or for all. With `only_silent`, it passes over
/// the applies that still hold their claim.
pub async fn collect(
    service: &Service,
    repo: &InstalledRepo,
    stack: Option<&StackName>,
    only_silent: bool,
) -> ledger::Result<()> {
    let store = &service.store;
    let mut unreported = store.unreported_applies(repo.row.id, stack).await?;
    unreported.retain(|it| !(only_silent && it.holds_claim));
    for Unreported { id, apply, .. } in unreported {
        match search(&repo.github, &id, &apply).await? {
            // The receipt itself may have arrived during the search.
            Found::Receipt(_) if matches!(store.apply(&id).await?, Some((_, true))) => {}
            Found::Receipt(result) => {
                tracing::info!(repo = %repo.row.name, stack = %apply.stack, "found a receipt that was left");
                record(service, &id, &apply, result, None).await?;
                announce(service, &id, &apply, result).await?;
            }
            Found::NothingYet => {}
            Found::Nothing => store.stop_searching_for_receipt(&id).await?,
        }
    }
    Ok(())
}

enum Found {
    Receipt(ApplyResult),
    NothingYet,
    Nothing,
}

async fn search(repo: &Repo, id: &ApplyId, apply: &Apply) -> github::Result<Found> {
    let run = apply.run_url.as_deref().and_then(github::run_id);
    let Some(run) = run else {
        return Ok(Found::Nothing);
    };
    let Some(run) = github::found(repo.run(run).await)? else {
        return Ok(Found::Nothing);
    };
    let messages = repo.annotations_of(&run).await?;
    let is_left = |result: &ApplyResult| {
        let note = id.receipt_note(*result);
        messages.iter().any(|message| message.contains(&note))
    };
    let results = [ApplyResult::Applied, ApplyResult::Failed];
    Ok(match results.into_iter().find(is_left) {
        Some(result) => Found::Receipt(result),
        None if run.is_over() => Found::Nothing,
        None => Found::NothingYet,
    })
}
