//! Reads where a pull request stands, and makes its comment, label and check say so.

use std::collections::{BTreeMap, BTreeSet};

use super::{Settings, Venue, history};
use crate::approval::{
    Conclusion, Entry, Facts, Shown, Standing, Subject, Touched, is_terraform_file, judge,
};
use crate::config::ConfigError;
use crate::fingerprint::Fingerprint;
use crate::github::Node;
use crate::ledger::{Content, Ledger, Result, Submission};
use crate::names::StackName;
use crate::render::comment::Scene;

/// What an open pull request's files ask for.
#[derive(Default)]
struct Expectation {
    subjects: BTreeSet<Subject>,
    has_strays: bool,
    /// What needs approval and has no plan, so that planward records it by itself.
    notices: BTreeMap<Subject, Fingerprint>,
    proposed_broken: Option<ConfigError>,
}

/// Where the pull request's entries stand, with every approval asked of GitHub afresh. It writes
/// nothing.
pub async fn standing<V: Venue>(venue: &mut V, settings: &Settings) -> Result<Standing> {
    let entries = venue.ledger().entries(&settings.config).await?;
    assess(venue, settings, &Expectation::default(), &entries, true).await
}

/// The same, with whatever its files ask for and has not arrived.
pub async fn whole_standing<V: Venue>(venue: &mut V, settings: &Settings) -> Result<Standing> {
    let expectation = expect(venue, settings).await?;
    let entries = venue.ledger().entries(&settings.config).await?;
    assess(venue, settings, &expectation, &entries, true).await
}

/// Brings the comment, the check and the label in line with the ledger and with GitHub. Running it
/// again changes nothing.
pub async fn sync<V: Venue>(venue: &mut V, settings: &Settings) -> Result<Standing> {
    let (pull, config) = (venue.pull().clone(), &settings.config);
    let expectation = match pull.is_open() {
        true => expect(venue, settings).await?,
        false => Expectation::default(),
    };
    let mut entries = venue.ledger().entries(config).await?;
    if venue.speaks_for_all() && record_notices(venue, &expectation, &entries, settings).await? {
        entries = venue.ledger().entries(config).await?;
    }
    let standing = assess(venue, settings, &expectation, &entries, false).await?;

    let pages = venue.pages();
    let scene = Scene {
        config,
        head: &pull.head.sha,
        base: &pull.base.sha,
        merged: standing.merged,
        repo_url: &pull.base.repo.html_url,
        pages: pages.as_deref(),
    };
    let shown = show(venue, &standing, &scene).await;
    // A check may turn red over a comment that could not be written, but never green.
    if shown.is_ok() || standing.conclusion() != Conclusion::Pass {
        venue.conclude(&standing, &scene).await?;
    }
    shown?;
    if !standing.rows.is_empty() {
        venue.ensure_label(&config.label).await?;
    }
    let is_waiting = standing.rows.iter().any(|row| row.state.wants_label());
    if is_waiting && pull.has_label(&config.label) {
        venue.remove_label(&config.label).await?;
    }
    Ok(standing)
}

async fn assess<V: Venue>(
    venue: &mut V,
    settings: &Settings,
    expectation: &Expectation,
    entries: &[Entry],
    afresh: bool,
) -> Result<Standing> {
    let remarks = venue.remarks(afresh).await?;
    let history = history::gather(venue, remarks, entries, &settings.config).await?;
    Ok(judge(&Facts {
        head: &venue.pull().head.sha,
        merged_at: venue.pull().merged_at,
        config: &settings.config,
        broken: settings.broken.as_ref(),
        proposed_broken: expectation.proposed_broken.as_ref(),
        expected: &expectation.subjects,
        has_strays: expectation.has_strays,
        entries,
        history: &history,
        jobs_are_plans: V::JOBS_ARE_PLANS,
    }))
}

async fn show<V: Venue>(venue: &mut V, standing: &Standing, scene: &Scene<'_>) -> Result<()> {
    let while_open = venue.pull().is_open();
    for (subject, at) in venue.show(standing, scene).await? {
        let row = standing.rows.iter().find(|row| row.subject == subject);
        if let Some(entry) = row.and_then(|row| row.entry.as_ref())
            && let Some(plan) = entry.planned().filter(|plan| plan.shown.is_none())
        {
            venue
                .ledger()
                .mark_shown(entry, plan, Shown { at, while_open })
                .await?;
        }
    }
    Ok(())
}

async fn expect<V: Venue>(venue: &mut V, settings: &Settings) -> Result<Expectation> {
    let files = venue.changed_files().await?;
    let (repo, pull) = (venue.repo(), venue.pull());
    let mut touched = Touched::of(
        files.as_deref(),
        &settings.config,
        &pull.base.branch,
        &pull.head.sha,
    );
    let mut expectation = Expectation {
        has_strays: touched.strays,
        ..Expectation::default()
    };
    let mut removed = BTreeSet::new();
    if let Some(change) = touched.rules {
        expectation.notices.insert(Subject::Rules, change);
        let proposed = Settings::at(repo, Some(&pull.head.sha)).await?;
        // The jobs plan by the pull request's own settings, so no plan will come under that name.
        let is_unlisted = |name: &&StackName| {
            proposed.broken.is_none() && !proposed.config.stacks.contains_key(*name)
        };
        removed.extend(touched.stacks.iter().filter(is_unlisted).cloned());
        expectation.proposed_broken = proposed.broken;
    }
    for stack in touched.shrinking {
        if !removed.contains(&stack) && is_gone(venue, settings, &stack).await? {
            removed.insert(stack);
        }
    }
    for stack in removed {
        touched.stacks.remove(&stack);
        let name = Touched::removal(&stack);
        expectation.notices.insert(Subject::Removal(stack), name);
    }
    let stacks = touched.stacks.into_iter().map(Subject::Stack);
    let any_stack = touched.unplaced.then_some(Subject::Jobs);
    expectation.subjects = stacks
        .chain(any_stack)
        .chain(expectation.notices.keys().cloned())
        .collect();
    Ok(expectation)
}

/// Whether a stack's directory holds no configuration at the head, though it does at the base.
async fn is_gone(venue: &impl Venue, settings: &Settings, stack: &StackName) -> Result<bool> {
    let Some(dir) = settings
        .config
        .stacks
        .get(stack)
        .and_then(|it| it.directory())
    else {
        return Ok(false);
    };
    let is_configuration = |path: &str| {
        is_terraform_file(path) && !path.contains(".tfvars") && !path.ends_with(".lock.hcl")
    };
    let holds_configuration = |node| match node {
        Some(Node::Directory(listed)) => listed.iter().any(|it| is_configuration(&it.path)),
        _ => false,
    };
    let (repo, pull) = (venue.repo(), venue.pull());
    Ok(
        !holds_configuration(repo.node(dir, Some(&pull.head.sha)).await?)
            && holds_configuration(repo.node(dir, Some(&pull.base.sha)).await?),
    )
}

/// Returns whether anything was recorded.
async fn record_notices<V: Venue>(
    venue: &mut V,
    expectation: &Expectation,
    entries: &[Entry],
    settings: &Settings,
) -> Result<bool> {
    let head = venue.pull().head.sha.clone();
    let mut recorded = false;
    for (subject, fingerprint) in &expectation.notices {
        let entry = entries
            .iter()
            .find(|it| it.subject == *subject && it.head == head);
        if entry.and_then(Entry::planned).map(|plan| &plan.fingerprint) != Some(fingerprint) {
            let notice =
                Submission::new(subject.clone(), &head, Content::Notice(fingerprint.clone()));
            venue.ledger().record(&notice, &settings.config).await?;
            recorded = true;
        }
    }
    Ok(recorded)
}
