//! Reads other tools' results. Only the rule, the severity and the place are taken: their messages
//! can quote secrets.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::checks::RawFinding;
use crate::config::Level;
use crate::source::{Location, paths};
use crate::text;

const MAX_BYTES: u64 = 64 * 1024 * 1024;

/// The longest tool name or rule id that is kept.
const MAX_NAME: usize = 80;

/// The findings in a SARIF file, or what is wrong with it.
pub fn read(path: &Path, root: &Path, dir: &str) -> Result<Vec<RawFinding>, String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| error.to_string())? as u64 > MAX_BYTES {
        return Err("the file is larger than 64 MiB".into());
    }
    let text = text::decode(&bytes).ok_or("the file is not UTF-8 text")?;
    let log: Value = serde_json::from_str(&text)
        .map_err(|error| format!("the file is not valid JSON, at line {}", error.line()))?;
    let runs = log["runs"]
        .as_array()
        .ok_or("the file has no list of `runs`")?;
    Ok(runs
        .iter()
        .flat_map(|run| findings(run, root, dir))
        .collect())
}

fn findings(run: &Value, root: &Path, dir: &str) -> Vec<RawFinding> {
    let driver = &run["tool"]["driver"];
    let tool = identifier(driver["name"].as_str().unwrap_or("sarif")).to_lowercase();
    let rules = list(&driver["rules"]);
    let by_id: HashMap<_, _> = rules
        .iter()
        .map(|rule| (rule["id"].as_str(), rule))
        .collect();
    let results = list(&run["results"])
        .iter()
        .filter(|result| is_open(result));
    let finding = |result: &Value| {
        let id = result["ruleId"].as_str().or(result["rule"]["id"].as_str());
        let indexed = || rules.get(usize::try_from(result["ruleIndex"].as_u64()?).ok()?);
        let rule = by_id
            .get(&id)
            .copied()
            .or_else(indexed)
            .unwrap_or(&Value::Null);
        let id = identifier(id.or(rule["id"].as_str()).unwrap_or("unnamed"));
        let level = result["level"]
            .as_str()
            .or(rule["defaultConfiguration"]["level"].as_str());
        let (level, severity) = match level {
            Some("error") => (Level::Warning, "an error"),
            Some("note" | "none") => (Level::Note, "a note"),
            _ => (Level::Warning, "a warning"),
        };
        RawFinding {
            id: format!("{tool}/{id}"),
            level,
            address: None,
            message: format!(
                "`{tool}` reports {severity} for its rule `{id}`. Its own output has the details."
            ),
            snippet: None,
            location: location(&result["locations"][0]["physicalLocation"], root, dir),
        }
    };
    results.map(finding).collect()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Whether the result is a failure that nobody has suppressed or fixed.
fn is_open(result: &Value) -> bool {
    let stands =
        |suppression: &Value| matches!(suppression["status"].as_str(), None | Some("accepted"));
    !matches!(result["kind"].as_str(), Some("pass" | "notApplicable"))
        && result["baselineState"] != "absent"
        && !list(&result["suppressions"]).iter().any(stands)
}

fn identifier(name: &str) -> String {
    let keep = |c: char| {
        if c.is_ascii_alphanumeric() || "._".contains(c) {
            c
        } else {
            '-'
        }
    };
    name.chars().take(MAX_NAME).map(keep).collect()
}

/// Tools give paths from where they ran: the stack's directory or the repository's root.
fn location(place: &Value, root: &Path, dir: &str) -> Option<Location> {
    let uri = place["artifactLocation"]["uri"].as_str()?;
    let uri = percent_decode_str(uri.strip_prefix("file://").unwrap_or(uri))
        .decode_utf8()
        .ok()?;
    let relative = uri.trim_start_matches('/');
    let candidates = [
        paths::from_root(root, Path::new(&*uri)),
        paths::join(dir, relative),
        paths::join("", relative),
    ];
    let path = candidates
        .into_iter()
        .flatten()
        .find(|path| root.join(path).is_file())?;
    let line = place["region"]["startLine"]
        .as_u64()
        .and_then(|line| u32::try_from(line).ok());
    Some(Location {
        path,
        line: line.unwrap_or(1).max(1),
        in_base: false,
    })
}
