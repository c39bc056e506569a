//! Rego's regular expressions and globs, which are Go's.
//!
//! The evaluator reads them as Rust's, and a pattern that it rejects has no value, which would let
//! a plan past its `deny`. Here they are translated, and one that is still rejected is an error.

use std::collections::HashMap;

use regex::Regex;
use regorus::{Engine, Value};

use super::builtins::elements;

/// Policies can build a pattern for each resource.
const MAX_CACHED: usize = 256;

/// Gives the pattern in a call's arguments, in Rust's syntax.
type Pattern = fn(&[Value]) -> Option<String>;

/// `None` means "undefined".
type Function = fn(&Regex, &[Value]) -> Option<Value>;

pub fn add_to(engine: &mut Engine) -> Option<()> {
    let first: Pattern = |args| Some(from_go(text(args, 0)?));
    let second: Pattern = |args| Some(from_go(text(args, 1)?));
    let is_match: Function = |regex, args| Some(regex.is_match(text(args, args.len() - 1)?).into());
    let functions: [(&str, u8, Pattern, Function); 7] = [
        ("glob.match", 3, from_glob, is_match),
        ("re_match", 2, first, is_match),
        ("regex.match", 2, first, is_match),
        ("regex.split", 2, first, |regex, args| {
            Some(list(regex.split(text(args, 1)?)))
        }),
        ("regex.replace", 3, second, |regex, args| {
            Some(
                regex
                    .replace_all(text(args, 0)?, text(args, 2)?)
                    .as_ref()
                    .into(),
            )
        }),
        ("regex.find_n", 3, first, |regex, args| {
            Some(list(
                regex
                    .find_iter(text(args, 1)?)
                    .take(limit(args)?)
                    .map(|it| it.as_str()),
            ))
        }),
        (
            "regex.find_all_string_submatch_n",
            3,
            first,
            |regex, args| {
                let matches = regex.captures_iter(text(args, 1)?).take(limit(args)?);
                Some(list(matches.map(|groups| {
                    list(groups.iter().map(|it| it.map_or("", |it| it.as_str())))
                })))
            },
        ),
    ];
    functions
        .into_iter()
        .try_for_each(|(name, arity, pattern, function)| {
            let mut cache: HashMap<String, Regex> = HashMap::new();
            let call = move |args: Vec<Value>| {
                let Some(pattern) = pattern(&args) else {
                    return Ok(Value::Undefined);
                };
                if !cache.contains_key(&pattern) {
                    if cache.len() == MAX_CACHED {
                        cache.clear();
                    }
                    cache.insert(pattern.clone(), Regex::new(&pattern)?);
                }
                Ok(function(&cache[&pattern], &args).unwrap_or(Value::Undefined))
            };
            engine
                .add_extension(name.into(), arity, Box::new(call))
                .ok()
        })
}

fn text(args: &[Value], at: usize) -> Option<&str> {
    Some(args.get(at)?.as_string().ok()?)
}

/// A negative number asks for every match.
fn limit(args: &[Value]) -> Option<usize> {
    Some(usize::try_from(args.get(2)?.as_i64().ok()?).unwrap_or(usize::MAX))
}

fn list(items: impl Iterator<Item = impl Into<Value>>) -> Value {
    items.map(Into::into).collect::<Vec<Value>>().into()
}

/// Go takes as plain text several things that Rust rejects or gives a meaning.
fn from_go(pattern: &str) -> String {
    let mut rust = String::new();
    let (mut rest, mut in_class) = (pattern, false);
    while let Some(next) = rest.chars().next() {
        if let Some(quoted) = rest.strip_prefix(r"\Q") {
            let (quoted, after) = quoted.split_once(r"\E").unwrap_or((quoted, ""));
            rust += &regex::escape(quoted);
            rest = after;
            continue;
        }
        let through = |end: &str| rest.find(end).map(|at| &rest[..at + end.len()]);
        let escaped = rest[next.len_utf8()..]
            .chars()
            .next()
            .filter(|_| next == '\\');
        let token = match (next, escaped) {
            (_, Some('p' | 'P' | 'x')) if rest[2..].starts_with('{') => through("}"),
            (_, Some(escaped)) => Some(&rest[..1 + escaped.len_utf8()]),
            ('[', _) if in_class => through(":]").filter(|_| rest.starts_with("[:")),
            ('[', _) => ["[^]", "[]"].into_iter().find(|it| rest.starts_with(it)),
            ('{', _) => through("}").filter(|it| is_repetition(it)),
            _ => None,
        };
        let token = token.unwrap_or(&rest[..next.len_utf8()]);
        let follows_class = || {
            [r"\d", r"\s", r"\w", r"\D", r"\S", r"\W"]
                .iter()
                .any(|it| rust.ends_with(it))
        };
        match token {
            r"\<" | r"\>" => rust += &token[1..],
            "{" => rust += r"\{",
            "[" | "&" | "~" if in_class => rust += &regex::escape(token),
            "-" if in_class && follows_class() => rust += r"\-",
            _ => rust += token,
        }
        in_class = (in_class || next == '[') && token != "]";
        rest = &rest[token.len()..];
    }
    rust
}

/// `{2}`, `{2,}` or `{2,5}`.
fn is_repetition(braced: &str) -> bool {
    let inside = &braced[1..braced.len() - 1];
    let (least, most) = inside.split_once(',').unwrap_or((inside, ""));
    !least.is_empty()
        && least
            .bytes()
            .chain(most.bytes())
            .all(|it| it.is_ascii_digit())
}

/// `*` and `?` stop at the delimiters: `.` when the list is empty, and none when it is `null`.
fn from_glob(args: &[Value]) -> Option<String> {
    let one = match args.get(1)? {
        Value::Null => ".".into(),
        delimiters => {
            let delimiters = elements(delimiters)?;
            let delimiters: String = (0..delimiters.len())
                .filter_map(|at| text(&delimiters, at))
                .collect();
            format!(
                "[^{}]",
                regex::escape(if delimiters.is_empty() {
                    "."
                } else {
                    &delimiters
                })
            )
        }
    };
    let (mut regex, mut depth, mut in_class) = (String::new(), 0, false);
    let mut chars = text(args, 0)?.chars().peekable();
    while let Some(next) = chars.next() {
        regex += &match next {
            '\\' => regex::escape(&chars.next()?.to_string()),
            '[' if !in_class => if chars.next_if_eq(&'!').is_some() {
                "[^"
            } else {
                "["
            }
            .into(),
            ']' | '-' if in_class => next.into(),
            _ if in_class => regex::escape(&next.to_string()),
            '*' if chars.next_if_eq(&'*').is_some() => ".*".into(),
            '*' => format!("{one}*"),
            '?' => one.clone(),
            '{' => "(?:".into(),
            ',' if depth > 0 => "|".into(),
            '}' if depth > 0 => ")".into(),
            _ => regex::escape(&next.to_string()),
        };
        match next {
            '[' | ']' => in_class = next == '[',
            '{' if !in_class => depth += 1,
            '}' if !in_class && depth > 0 => depth -= 1,
            _ => {}
        }
    }
    Some(format!("(?s)^{regex}$"))
}
