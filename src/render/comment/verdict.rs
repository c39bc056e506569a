//! The top of the comment: where each stack stands, and what to do next.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::advice::{advice, next_step, remarks};
use super::layout::CROWD;
use super::table::table;
use super::words::{headline, icon, label, name, rank, state_words, with_warnings};
use super::{CommentContext, Section, destroys, link};
use crate::approval::{Conclusion, State, Subject, SubjectStatus};
use crate::render::gravest::Concern;
use crate::render::markdown::{code, text};
use crate::review::Counts;

/// The most that the top of a comment with this many subjects takes, in bytes, without its list of
/// destroys.
pub(super) fn top_room(subjects: usize) -> usize {
    match subjects {
        ..=CROWD => 4000 + 400 * subjects,
        _ => 16_000,
    }
}

/// What the verdict knows of a plan.
pub(super) type Summary = (Counts, Concern);

/// The greater this is, the sooner a reader should see the row.
pub fn urgency(row: &SubjectStatus, outline: Option<Summary>) -> impl Ord + use<> {
    let destroys =
        outline.map(|(it, concern)| (concern.0, it.delete + it.replace, it.update + it.create));
    (
        row.state.conclusion() == Conclusion::Fail,
        destroys,
        rank(row),
    )
}

/// The verdict on `rows`, with the most dangerous first. Puts `sections` in the same order.
pub fn top(rows: &[&SubjectStatus], sections: &mut [Section], context: &CommentContext) -> String {
    let by_subject = BTreeMap::from_iter(sections.iter().map(|it| (&it.subject, it)));
    let section = |row: &SubjectStatus| row.planned().and(by_subject.get(&row.subject).copied());
    let summary =
        |row: &SubjectStatus| section(row).and_then(|it| Some((it.counts?, it.concern())));
    let mut rows = Vec::from_iter(rows.iter().map(|&row| (row, summary(row))));
    rows.sort_by_key(|(row, summary)| Reverse(urgency(row, *summary)));
    let planned = Vec::from_iter(
        rows.iter()
            .filter_map(|(row, _)| Some((*row, section(row)?))),
    );
    let warning = destroys::warning(&planned, context);
    let list = destroys::list(planned.iter().map(|it| it.1));
    let room = top_room(sections.len());
    let places = BTreeMap::from_iter(rows.iter().enumerate().map(|(at, it)| (&it.0.subject, at)));
    sections.sort_by_cached_key(|it| places.get(&it.subject).copied());

    let mut lines = Vec::from_iter(warning);
    let room = room + list.len();
    let list = Some(list).filter(|it| !it.is_empty());
    match &rows[..] {
        [] => lines.extend([
            "### ✅ Nothing to review\n".into(),
            "This pull request no longer changes any stack.".into(),
        ]),
        [(row, summary)] => lines.extend(
            one(row, warnings(*summary), context)
                .into_iter()
                .chain(list),
        ),
        rows => {
            lines.extend(heading(rows, context).into_iter().chain(list));
            let notes = notes(rows, context);
            let size = |lines: &[String]| lines.iter().map(|it| it.len() + 1).sum::<usize>();
            let left = room.saturating_sub(size(&lines) + 300);
            lines.extend(table(rows, left - size(&notes).min(left / 3), context));
            lines.push(String::new());
            lines.extend(notes);
        }
    }
    let mut length = 0;
    let fitting = lines.iter().take_while(|line| {
        length += line.len() + 1;
        length < room - 200
    });
    if let Some(cut) = Some(fitting.count()).filter(|&cut| cut < lines.len()) {
        lines.truncate(cut);
        lines.push(format!(
            "\nThere is more than fits here: see {}.",
            link("the whole review", context.pages)
        ));
    }
    lines.join("\n")
}

pub(super) fn warnings(outline: Option<Summary>) -> usize {
    outline.map_or(0, |(_, concern)| concern.1)
}

fn one(row: &SubjectStatus, warnings: usize, context: &CommentContext) -> Vec<String> {
    let (icon, state, name) = (icon(row, warnings), state_words(row), name(row, context));
    let heading = format!(
        "### {icon} {state}{}: {name}\n",
        with_warnings(row, warnings)
    );
    let notes = advice(row, context).into_iter();
    std::iter::once(heading)
        .chain(notes.map(|note| note + "\n"))
        .collect()
}

fn heading(rows: &[(&SubjectStatus, Option<Summary>)], context: &CommentContext) -> Vec<String> {
    let all: Vec<&SubjectStatus> = rows.iter().map(|(row, _)| *row).collect();
    let worst = all.iter().max_by_key(|row| (row.conclusion(), rank(row)));
    let unapplied = rows
        .iter()
        .filter(|(row, _)| !matches!(row.state, State::Applied));
    let total = unapplied.fold(0_usize, |sum, it| sum.saturating_add(warnings(it.1)));
    let mut lines = vec![format!(
        "### {} {}{}\n",
        worst.map_or("", |row| icon(row, total)),
        text(&headline(&all)),
        worst
            .map(|row| with_warnings(row, total))
            .unwrap_or_default()
    )];
    if all.iter().any(|row| row.state.wants_label()) {
        lines.push(format!(
            "**Next:** read the plans that are waiting, then add the {} label. It approves each \
             plan that you are a reviewer of.\n",
            code(&context.config.label)
        ));
    } else if context.config.apply.before_merge
        && !context.merged
        && worst.is_some_and(|row| matches!(row.state, State::Approved))
    {
        lines.push("**Next:** comment `/planward apply`.\n".into());
    }
    lines
}

/// What holds for several stacks is said once. In a crowd, the receipts of the least urgent stacks
/// are left to their pages.
fn notes(rows: &[(&SubjectStatus, Option<Summary>)], context: &CommentContext) -> Vec<String> {
    let mut notes: Vec<(String, Vec<&SubjectStatus>)> = Vec::new();
    for (at, &(row, _)) in rows.iter().enumerate() {
        if at >= CROWD && matches!(row.state, State::Applied) && row.lock.is_none() {
            continue;
        }
        let is_routine = matches!(
            row.state,
            State::Harmless | State::Approved | State::NoChanges
        ) || (matches!(row.subject, Subject::Stack(_))
            && matches!(row.state, State::NeedsApproval));
        let step = next_step(row, context).filter(|_| !is_routine);
        for note in step.into_iter().chain(remarks(row, context)) {
            match notes.iter_mut().find(|(said, _)| *said == note) {
                Some((_, about)) => about.push(row),
                None => notes.push((note, vec![row])),
            }
        }
    }
    Vec::from_iter(notes.into_iter().map(|(note, about)| match &about[..] {
        [row] => format!("- {}: {note}", label(&row.subject)),
        about if about.len() > 3 => format!("- {} stacks: {note}", about.len()),
        about => {
            let names: Vec<String> = about.iter().map(|row| label(&row.subject)).collect();
            format!("- {}: {note}", names.join(", "))
        }
    }))
}
