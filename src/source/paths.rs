//! Paths from the repository's root, with `/` between their parts. The root itself is empty.

use std::path::Path;

/// Where `relative` leads from `dir`. `None` if it leaves the repository.
///
/// A leading `/` stands for the repository's root.
pub fn join(dir: &str, relative: &str) -> Option<String> {
    let dir = if relative.starts_with('/') { "" } else { dir };
    let mut parts = Vec::new();
    for part in dir.split('/').chain(relative.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

pub fn child(dir: &str, name: &str) -> String {
    if dir.is_empty() {
        name.into()
    } else {
        format!("{dir}/{name}")
    }
}

/// The directory and the name.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// The directories that hold `path`, from the nearest to the root.
pub fn parents(path: &str) -> impl Iterator<Item = &str> {
    let inner = path.rmatch_indices('/').map(|(end, _)| &path[..end]);
    inner.chain((!path.is_empty()).then_some(""))
}

/// The way from the directory `from` to `to`.
pub fn between(from: &str, to: &str) -> String {
    let [from, to] = [from, to].map(|it| it.split_terminator('/').collect::<Vec<_>>());
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    let way = [&vec![".."; from.len() - shared], &to[shared..]].concat();
    if way.is_empty() {
        ".".into()
    } else {
        way.join("/")
    }
}

/// A path on disk as one from `root`. `None` if it lies outside.
pub fn from_root(root: &Path, path: &Path) -> Option<String> {
    join("", path.strip_prefix(root).ok()?.to_str()?)
}

/// The path as people write it: `.` for the root.
pub fn shown(path: &str) -> &str {
    if path.is_empty() { "." } else { path }
}
