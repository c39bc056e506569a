//! Reads where a pull request stands, and makes its comment, label and check say so.

use std::collections::{BTreeMap, BTreeSet};

use super::{LoadedConfig, Publisher, history, removals};
use crate::approval::{
    Conclusion, Entry, Facts, Lock, Planned, PullStatus, Shown, Subject, Touched, judge,
};
use crate::config::ConfigError;
use crate::fingerprint::Fingerprint;
use crate::ledger::{Content, Keep, Ledger, Result, Submission};
use crate::names::StackName;
use crate::render::comment::CommentContext;
use crate::review::Review;

/// What a pull request's files ask for.
#[derive(Default)]
struct Expectation {
    subjects: BTreeSet<Subject>,
    has_strays: bool,
    /// What needs approval and has no plan, so that planward records it by itself.
    notices: BTreeMap<Subject, Fingerprint>,
    proposed_broken: Option<ConfigError>,
}

/// Where the pull request's entries stand, with every approval asked of GitHub afresh. Only this
/// stack's row need hold its review. It writes nothing.
pub async fn read_status_of<V: Publisher>(
    publisher: &mut V,
    settings: &LoadedConfig,
    stack: &StackName,
) -> Result<PullStatus> {
    publisher
        .ledger()
        .keep(Keep::Only(Some(stack.clone()), settings.id()));
    let entries = publisher.ledger().entries(&settings.config).await?;
    assess(publisher, settings, &Expectation::default(), &entries, true).await
}

/// The same for the gate, which needs only the rows of the plan's stack and of those before it.
/// The source adds `after` to them.
pub async fn read_status_for<V: Publisher>(
    publisher: &mut V,
    settings: &LoadedConfig,
    fresh: &Review,
    after: &[StackName],
) -> Result<PullStatus> {
    let (stack, ledger) = (&fresh.stack, publisher.ledger());
    let mut upstream = settings.config.upstream_of(stack);
    upstream.extend(after.iter().cloned());
    ledger.keep(Keep::Upstream(stack.clone(), upstream, settings.id()));
    let entries = ledger.entries(&settings.config).await?;
    let status = assess(publisher, settings, &Expectation::default(), &entries, true).await?;
    if !(status.merged && fresh.changes_nothing() && status.stack(stack).is_none()) {
        return Ok(status);
    }
    // An empty plan ends the wait for one that never came, which takes the files.
    let everything = Keep::Only(Some(stack.clone()), settings.id());
    publisher.ledger().keep(everything);
    read_full_status(publisher, settings).await
}

/// The same, with whatever its files ask for and has not arrived.
pub async fn read_full_status<V: Publisher>(
    publisher: &mut V,
    settings: &LoadedConfig,
) -> Result<PullStatus> {
    let expectation = expect(publisher, settings).await?;
    let entries = publisher.ledger().entries(&settings.config).await?;
    assess(publisher, settings, &expectation, &entries, true).await
}

/// Brings the comment, the check and the label in line with the ledger and with GitHub. Running it
/// again changes nothing. The rows that it returns may lack their reviews.
pub async fn sync<V: Publisher>(publisher: &mut V, settings: &LoadedConfig) -> Result<PullStatus> {
    let (pull, config) = (publisher.pull().clone(), &settings.config);
    let expectation = expect(publisher, settings).await?;
    publisher.ledger().keep(Keep::Only(None, settings.id()));
    let mut entries = publisher.ledger().entries(config).await?;
    if publisher.speaks_for_all()
        && record_notices(publisher, &expectation, &entries, settings).await?
    {
        entries = publisher.ledger().entries(config).await?;
    }
    let status = assess(publisher, settings, &expectation, &entries, false).await?;

    let pages = publisher.pages();
    let context = CommentContext {
        config,
        head: &pull.head.sha,
        base: &pull.base.sha,
        merged: status.merged,
        repo_url: &pull.base.repo.html_url,
        pages: pages.as_deref(),
    };
    let shown = show(publisher, &status, &context).await;
    // A check may turn red over a comment that could not be written, but never green.
    if shown.is_ok() || status.conclusion() != Conclusion::Pass {
        publisher.conclude(&status, &context).await?;
    }
    shown?;
    if !status.rows.is_empty() && !pull.has_label(&config.label) {
        publisher.ensure_label(&config.label).await?;
    }
    let is_waiting = status.rows.iter().any(|row| row.state.wants_label());
    if is_waiting && pull.has_label(&config.label) {
        publisher.remove_label(&config.label).await?;
    }
    Ok(status)
}

async fn assess<V: Publisher>(
    publisher: &mut V,
    settings: &LoadedConfig,
    expectation: &Expectation,
    entries: &[Entry],
    afresh: bool,
) -> Result<PullStatus> {
    let comment_facts = publisher.comment_facts(afresh).await?;
    let history = history::gather(publisher, comment_facts, entries, &settings.config).await?;
    let locks = match settings.config.apply.before_merge {
        true => locks(publisher).await?,
        false => BTreeMap::new(),
    };
    Ok(judge(&Facts {
        head: &publisher.pull().head.sha,
        merged_at: publisher.pull().merged_at,
        config: &settings.config,
        broken: settings.broken.as_ref(),
        proposed_broken: expectation.proposed_broken.as_ref(),
        expected: &expectation.subjects,
        has_strays: expectation.has_strays,
        entries,
        history: &history,
        locks: &locks,
        hears_only_of_plan_jobs: V::HEARS_ONLY_OF_PLAN_JOBS,
    }))
}

/// A lock ends with its pull request, whether or not planward has heard of that.
async fn locks<V: Publisher>(publisher: &mut V) -> Result<BTreeMap<StackName, Lock>> {
    let taken = publisher.ledger().locks().await?;
    let (own, mut holders) = (publisher.pull(), BTreeMap::new());
    for &number in BTreeSet::from_iter(taken.values()) {
        let lock = match number == own.number {
            true => own.is_open().then_some(Lock::Own),
            false => {
                (publisher.repo().pull(number).await?.is_open()).then_some(Lock::Other(number))
            }
        };
        holders.insert(number, lock);
    }
    let held = taken
        .into_iter()
        .filter_map(|(stack, number)| Some((stack, holders[&number]?)));
    Ok(held.collect())
}

async fn show<V: Publisher>(
    publisher: &mut V,
    status: &PullStatus,
    context: &CommentContext<'_>,
) -> Result<()> {
    let while_open = publisher.pull().is_open();
    let shown = BTreeMap::from_iter(publisher.show(status, context).await?);
    for entry in status.rows.iter().filter_map(|row| row.entry.as_ref()) {
        if let Some(&at) = shown.get(&entry.subject)
            && let Some(plan) = entry.planned().filter(|plan| plan.shown.is_none())
        {
            publisher
                .ledger()
                .mark_shown(entry, plan, Shown { at, while_open })
                .await?;
        }
    }
    Ok(())
}

async fn expect<V: Publisher>(publisher: &mut V, settings: &LoadedConfig) -> Result<Expectation> {
    if publisher.pull().is_abandoned() {
        return Ok(Expectation::default());
    }
    let files = publisher.changed_files().await?;
    let (repo, pull) = (publisher.repo(), publisher.pull());
    let (config, base) = (&settings.config, &pull.base.branch);
    let mut touched = Touched::of(files.as_deref(), config, base, &pull.head.sha);
    let mut expectation = Expectation {
        has_strays: touched.strays && pull.is_open(),
        ..Expectation::default()
    };
    let mut removed = BTreeSet::new();
    if let Some(change) = touched.rules {
        expectation.notices.insert(Subject::Rules, change);
        let proposed = LoadedConfig::at(repo, Some(&pull.head.sha)).await?;
        // The jobs plan by the pull request's own settings, so no plan will come under that name.
        let is_unlisted = |name: &&StackName| {
            proposed.broken.is_none() && !proposed.config.stacks.contains_key(*name)
        };
        removed.extend(touched.stacks.iter().filter(is_unlisted).cloned());
        expectation.proposed_broken = proposed.broken;
    }
    let shrinking = &touched.shrinking - &removed;
    removed.extend(removals::emptied(repo, pull, config, shrinking).await?);
    for stack in removed {
        touched.stacks.remove(&stack);
        let name = Touched::removal(&stack);
        expectation.notices.insert(Subject::Removal(stack), name);
    }
    if !pull.is_open() {
        // It is too late to approve these, and those that were shown have their entries.
        (expectation.notices, expectation.proposed_broken) = Default::default();
    }
    let stacks = touched.stacks.into_iter().map(Subject::Stack);
    let any_stack = touched.unplaced.then_some(Subject::Jobs);
    expectation.subjects = stacks
        .chain(any_stack)
        .chain(expectation.notices.keys().cloned())
        .collect();
    Ok(expectation)
}

/// Returns whether anything was recorded.
async fn record_notices<V: Publisher>(
    publisher: &mut V,
    expectation: &Expectation,
    entries: &[Entry],
    settings: &LoadedConfig,
) -> Result<bool> {
    let head = publisher.pull().head.sha.clone();
    let mut recorded = false;
    for (subject, fingerprint) in &expectation.notices {
        let entry = entries
            .iter()
            .find(|it| it.subject == *subject && it.head == head);
        if entry.and_then(Entry::planned).map(Planned::fingerprint) != Some(fingerprint) {
            let notice =
                Submission::new(subject.clone(), &head, Content::Notice(fingerprint.clone()));
            publisher.ledger().record(&notice, &settings.config).await?;
            recorded = true;
        }
    }
    Ok(recorded)
}
