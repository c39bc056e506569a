//! Phrases that several messages share.

/// How many names a message lists before it counts the rest.
const MAX_LISTED: usize = 5;

/// Names as code, in a sentence: "`a`, `b` and `c`".
pub fn code_list<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    list(names.into_iter().map(|name| format!("`{}`", name.as_ref())))
}

/// Phrases in a sentence: "a, b and c".
pub fn list(phrases: impl IntoIterator<Item = String>) -> String {
    let mut phrases = phrases.into_iter();
    let mut listed: Vec<String> = phrases.by_ref().take(MAX_LISTED).collect();
    let last = match phrases.count() {
        0 => listed.pop().unwrap_or_default(),
        more => format!("{more} more"),
    };
    if listed.is_empty() {
        last
    } else {
        format!("{} and {last}", listed.join(", "))
    }
}
