//! The table of stacks. Rows that do not fit are summed up by their state.

use super::CommentContext;
use super::verdict::{Summary, warnings};
use super::words::{icon, name, people, progress, reviewers, rules, state_words, with_warnings};
use crate::approval::SubjectStatus;
use crate::render::counts_phrase;
use crate::render::words::counted;
use crate::review::Counts;

/// What the rows that sum up the others may take.
const ROOM_OF_SUMS: usize = 1500;

type Row<'a> = (&'a SubjectStatus, Option<Summary>);

pub(super) fn table(rows: &[Row<'_>], room: usize, context: &CommentContext) -> Vec<String> {
    let mut lines = vec!["| Stack | State | Changes | Reviewers |\n|---|---|---|---|".to_owned()];
    let mut used = lines[0].len();
    let fitting = rows.iter().map_while(|row| {
        let line = line(row, context);
        used += line.len() + 1;
        (used <= room).then_some((line, used))
    });
    let mut listed = Vec::from_iter(fitting);
    if listed.len() < rows.len() {
        listed.retain(|(_, end)| end + ROOM_OF_SUMS <= room);
    }
    let rest = &rows[listed.len()..];
    lines.extend(listed.into_iter().map(|it| it.0));

    let mut sums: Vec<(&SubjectStatus, usize, Counts, usize)> = Vec::new();
    for &(row, summary) in rest {
        let kind = |row: &SubjectStatus| (state_words(row), row.observed);
        let index = sums.iter().position(|it| kind(it.0) == kind(row));
        let index = index.unwrap_or_else(|| {
            sums.push((row, 0, Counts::default(), 0));
            sums.len() - 1
        });
        let (_, stacks, counts, warned) = &mut sums[index];
        (*stacks, *warned) = (*stacks + 1, warned.saturating_add(warnings(summary)));
        super::layout::add(counts, summary.unwrap_or_default().0);
    }
    lines.extend(sums.into_iter().map(|(row, stacks, counts, warned)| {
        let changes = (counts != Counts::default()).then(|| counts_phrase(&counts));
        let (stacks, state) = (counted(stacks, "more stack"), state(row, warned));
        format!("| {stacks} | {state} | {} | |", changes.unwrap_or_default())
    }));
    lines
}

fn line(&(row, summary): &Row<'_>, context: &CommentContext) -> String {
    let changes = summary.map(|it| counts_phrase(&it.0)).unwrap_or_default();
    let reviewers = match &row.tally.approvers[..] {
        [] if row.state.wants_label() => reviewers(&rules(row, context)),
        [] => String::new(),
        approvers => format!("approved by {}{}", people(approvers), progress(row)),
    };
    let (name, state) = (name(row, context), state(row, warnings(summary)));
    format!("| {name} | {state} | {changes} | {reviewers} |")
}

fn state(row: &SubjectStatus, warnings: usize) -> String {
    let observed = if row.observed { " (observing)" } else { "" };
    let (icon, words) = (icon(row, warnings), state_words(row));
    format!("{icon} {words}{}{observed}", with_warnings(row, warnings))
}
