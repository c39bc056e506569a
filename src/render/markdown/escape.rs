//! Keeps text as text in GitHub's Markdown.
//!
//! Backslashes are not enough there: GitHub finds mentions, issue numbers and links after it has
//! removed them. It leaves code alone, so whatever is not a plain word becomes code.

use crate::render::inert;

/// A code span. It is not for a table's cell if the text can hold `|`.
pub fn code(text: &str) -> String {
    let text = inert(text);
    let fence = "`".repeat(longest_run(&text) + 1);
    let needs_room = text.is_empty() || text.starts_with(['`', ' ']) || text.ends_with(['`', ' ']);
    let room = if needs_room { " " } else { "" };
    format!("{fence}{room}{text}{room}{fence}")
}

/// Text on one line that makes no markup, link or mention. It is safe in a table's cell.
pub fn text(text: &str) -> String {
    let word = |word: &str| {
        let core = word
            .trim_start_matches('(')
            .trim_end_matches(['.', ',', ';', ':', ')', '?', '!']);
        match word.split_once(core) {
            Some((before, after)) if !is_plain(core) => format!("{before}{}{after}", code(core)),
            _ => word.to_owned(),
        }
    };
    let cell = |cell: &str| cell.split(' ').map(word).collect::<Vec<_>>().join(" ");
    inert(text)
        .split('|')
        .map(cell)
        .collect::<Vec<_>>()
        .join("\\|")
}

/// A sentence that has code between backticks.
pub fn prose(sentence: &str) -> String {
    let sentence = sentence.replace(['\n', '\r'], " ");
    let mut out = String::new();
    for (at, part) in sentence
        .split('`')
        .enumerate()
        .filter(|(_, part)| !part.is_empty())
    {
        let part = if at % 2 == 0 { text(part) } else { code(part) };
        // Two fences that touch would read as one.
        out.extend([
            if out.ends_with('`') && part.starts_with('`') {
                " "
            } else {
                ""
            },
            &part,
        ]);
    }
    out
}

/// A fenced block, each of whose lines starts with `indent`.
pub fn fenced(language: &str, indent: &str, lines: &[String]) -> String {
    let fence = "`".repeat(
        lines
            .iter()
            .map(|it| longest_run(it) + 1)
            .fold(3, usize::max),
    );
    let body: String = lines.iter().flat_map(|line| [indent, line, "\n"]).collect();
    format!("{indent}{fence}{language}\n{body}{indent}{fence}\n")
}

fn longest_run(text: &str) -> usize {
    text.split(|it| it != '`').map(str::len).max().unwrap_or(0)
}

fn is_plain(word: &str) -> bool {
    let is_harmless =
        |it: char| !it.is_ascii() || it.is_ascii_alphanumeric() || "'\",.;()?!%-/".contains(it);
    let lower = word.to_ascii_lowercase();
    let could_be_commit = lower
        .split(|it: char| !it.is_ascii_alphanumeric())
        .any(|it| it.len() >= 7 && it.bytes().all(|it| it.is_ascii_hexdigit()));
    word.chars().all(is_harmless)
        && !lower.contains("www.")
        && !lower.contains("gh-")
        && !could_be_commit
}
