//! Judges a value by its looks alone.

use super::redacted::HIDDEN;

/// A setting, not a secret: nothing, a flag, a small number, or a word that switches something.
pub fn like_switch(text: &str) -> bool {
    const SWITCHES: &str = "true false yes no on off null none nil enabled disabled required optional auto always never";
    let text = text.trim();
    !text.chars().any(char::is_alphanumeric) && text.len() < 4
        || text.bytes().all(|it| it == b'*')
        || (text.len() < 4 && text.parse::<i32>().is_ok())
        || (text.len() < 9 && !text.contains(' ') && listed(SWITCHES, &text.to_ascii_lowercase()))
}

/// Says where a secret is kept, or stands in for one.
pub fn like_pointer(text: &str) -> bool {
    const STARTS: [&str; 16] = [
        HIDDEN,
        "arn:aws",
        "@Microsoft.KeyVault(",
        "vault:",
        "ref+",
        "op://",
        "/subscriptions/",
        "alias/",
        "/run/",
        "/var/",
        "/etc/",
        "~/",
        "./",
        "file://",
        "(sensitive",
        "os.environ",
    ];
    // `$ecret` may be a password, and `$db_pass` is not.
    let is_variable = |name: &str| {
        let is_letter =
            |it: u8| it.is_ascii_uppercase() || (it.is_ascii_lowercase() && name.contains('_'));
        let is_word = name.contains('_') || !name.contains(char::is_lowercase);
        name.trim_end_matches(char::is_numeric)
            .bytes()
            .all(|it| is_letter(it) || it == b'_')
            && is_word
            || name.starts_with("env:")
            || listed("password pass secret token key", name)
    };
    let is_parameter = |path: &str| {
        path.contains('/')
            && path
                .bytes()
                .all(|it| it.is_ascii_lowercase() || b"/-_".contains(&it))
    };
    // `Bearer $TOKEN`
    let text = match text.split_once(' ') {
        Some((scheme, rest)) if listed("Bearer Basic token Token", scheme) => rest,
        _ => text,
    };
    let wrapped = |open, close| text.starts_with(open) && text.ends_with(close);
    STARTS.iter().any(|start| text.starts_with(start))
        || (wrapped("${", "}") && !text.contains(":-"))
        || wrapped("{{", "}}")
        || text
            .strip_prefix('`')
            .is_some_and(|it| like_word(it) || it.ends_with('`'))
        || text.starts_with("${{")
        || text.starts_with("$(")
        || text.strip_prefix('$').is_some_and(is_variable)
        || text.strip_prefix('/').is_some_and(is_parameter)
        || (text.starts_with("projects/") && text.matches('/').count() >= 3)
        || (text.starts_with("https://") && text.contains(".vault.azure.net/"))
}

/// One long word of letters and digits that take turns, as a generator makes them.
pub fn random(text: &str) -> bool {
    text.len() >= 16 && takes_turns(text, 5)
}

/// Random, or as short as a generated password may be, with both cases and digits in quick turns.
pub fn random_password(text: &str) -> bool {
    let classes = [
        u8::is_ascii_digit,
        u8::is_ascii_uppercase,
        u8::is_ascii_lowercase,
    ];
    let is_mixed = || classes.iter().all(|test| text.as_bytes().iter().any(test));
    random(text) || (text.len() >= 8 && is_mixed() && takes_turns(text, 3) && !like_words(text))
}

/// One word with a digit, a small letter, and a capital or a sign that names and paths lack.
pub fn like_password(text: &str) -> bool {
    let has = |test: fn(&u8) -> bool| text.as_bytes().iter().any(test);
    text.len() >= 8
        && has(u8::is_ascii_digit)
        && has(u8::is_ascii_lowercase)
        && has(|it| it.is_ascii_uppercase() || b"!@#%^&".contains(it))
        && !text.contains([' ', '\n', '/', '.', ':', '=', '$', '{'])
}

/// Random, and not words run together either, as `AzureWebJobsStorage` and many other keys are.
pub fn random_key(key: &str) -> bool {
    random(key) && (runs(key, u8::is_ascii_digit).count() >= 3 || !like_words(key))
}

/// One word that changes between digits, capitals and small letters once in `every` bytes.
fn takes_turns(text: &str, every: usize) -> bool {
    let class = |it: &u8| (it.is_ascii_digit(), it.is_ascii_uppercase());
    let alphanumeric = text
        .as_bytes()
        .windows(2)
        .filter(|it| it.iter().all(u8::is_ascii_alphanumeric));
    let turns = alphanumeric
        .filter(|pair| class(&pair[0]) != class(&pair[1]))
        .count();
    turns * every >= text.len() && !text.contains(char::is_whitespace) && !like_locator(text)
}

fn like_words(text: &str) -> bool {
    let words = runs(text, u8::is_ascii_lowercase).filter(|len| *len >= 3);
    words.sum::<usize>() * 2 >= text.len()
}

/// The length of each stretch of bytes that pass the test.
fn runs(text: &str, test: fn(&u8) -> bool) -> impl Iterator<Item = usize> {
    let stretches = text.as_bytes().split(move |it| !test(it));
    stretches.map(<[u8]>::len).filter(|len| *len > 0)
}

/// A short word of letters, or a few joined.
pub fn like_word(text: &str) -> bool {
    text.len() < 16
        && text
            .bytes()
            .all(|it| it.is_ascii_alphabetic() || matches!(it, b'-' | b'_'))
}

/// Could be a secret: neither a plain word, a constant, a date, nor the address of something.
pub fn private(text: &str) -> bool {
    let only = |allowed: fn(u8) -> bool| text.bytes().all(allowed);
    let is_constant = only(|it| it.is_ascii_uppercase() || it == b'_');
    let is_date_or_ip = !only(|it| it.is_ascii_digit())
        && only(|it| it.is_ascii_digit() || b"-.:/TZ".contains(&it));
    let is_version = text.contains('.')
        && text.starts_with('v')
        && text[1..].starts_with(char::is_numeric)
        && text.len() < 16;
    // A repository or an image, such as `acme/shop:1.2`.
    let is_repository = text.contains('/')
        && only(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || b"/-_.:*".contains(&it));
    text.len() >= 6
        && !is_version
        && !is_repository
        && !like_word(text)
        && !is_constant
        && !is_date_or_ip
        && !common(text)
        && !like_locator(text)
}

/// A URL, path, host name, ARN, cloud id or IAM action.
fn like_locator(text: &str) -> bool {
    let is_name = |it: &str| {
        it.bytes()
            .all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || b"-._".contains(&it))
    };
    let is_letters =
        |it: &str| !it.is_empty() && it.bytes().all(|it| it.is_ascii_alphabetic() || it == b'*');
    let is_host = |it: &str| {
        is_name(it)
            && it
                .rsplit_once('.')
                .is_some_and(|(_, end)| end.len() <= 8 && is_letters(end))
    };
    let is_cloud_id = |(kind, id): (&str, &str)| {
        kind.len() <= 8
            && is_letters(kind)
            && matches!(id.len(), 8 | 17)
            && id.bytes().all(|it| it.is_ascii_hexdigit())
    };
    let is_path = text.starts_with('/') && text.split('/').all(is_name);
    !text.contains(char::is_whitespace)
        && (text.starts_with("arn:")
            || text.contains("://")
            || is_path
            || text.split([':', '/']).next().is_some_and(is_host)
            || text.split_once('-').is_some_and(is_cloud_id)
            || text
                .split_once(':')
                .is_some_and(|(service, action)| is_name(service) && is_letters(action)))
}

/// A word that plans are full of, whether or not someone marked it.
pub fn common(text: &str) -> bool {
    const WORDS: &str = "administrator application aurora backend cluster config database default development \
        disabled enabled example external frontend internal latest localhost mariadb master mongodb network \
        oracle password postgres postgresql primary private production public readonly redis replica required \
        optional sandbox secondary secret server service sqlserver staging standard string system terraform \
        testing ubuntu username worker utf-8 0.0.0.0 0.0.0.0/0 127.0.0.1 application/json";
    let is_region = || match text.split('-').collect::<Vec<_>>()[..] {
        [area, direction, number] => {
            let compass = ["north", "south", "east", "west", "central"];
            area.len() == 2
                && number.len() <= 2
                && compass.iter().any(|it| direction.starts_with(it))
        }
        _ => false,
    };
    text.len() <= 16
        && !text.contains(' ')
        && (listed(WORDS, &text.to_ascii_lowercase()) || is_region())
}

pub(super) fn listed(list: &str, word: &str) -> bool {
    let bytes = list.as_bytes();
    let is_there = |at: usize| {
        (at == 0 || bytes[at - 1] == b' ')
            && bytes.get(at + word.len()).is_none_or(|it| *it == b' ')
            && bytes[at..].starts_with(word.as_bytes())
    };
    (word.bytes().next()).is_some_and(|first| memchr::memchr_iter(first, bytes).any(is_there))
}
