//! Decides why a stack differs from its code.

use super::{Difference, Explanation, State};
use crate::names::Sha;
use crate::stacks::Footprint;

/// What GitHub says has happened since a commit whose code is known to have been applied.
pub struct Since {
    pub commit: Sha,
    /// The changed files, with renamed ones under both names.
    pub files: Vec<String>,
    /// GitHub lists only so many.
    pub is_cut_off: bool,
}

/// What is known of the stack's code, which explains the differences that the plan does not.
#[derive(Debug, PartialEq)]
pub enum Code {
    /// It is as it was applied, so the cause is a provider or an outside input.
    Applied {
        commit: Sha,
    },
    /// It has changed: merged, but never applied.
    Unapplied {
        since: Sha,
        files: Vec<String>,
    },
    Unknown(Doubt),
}

/// Why there is no telling.
#[derive(Debug, PartialEq)]
pub enum Doubt {
    NoRecord,
    NoSource,
    TooManyFiles,
}

impl Code {
    pub fn of(since: Option<Since>, footprint: Option<&Footprint>) -> Self {
        let Some(Since {
            commit,
            mut files,
            is_cut_off,
        }) = since
        else {
            return Self::Unknown(Doubt::NoRecord);
        };
        match footprint {
            Some(footprint) => files.retain(|path| footprint.holds(path)),
            None if files.is_empty() => {}
            None => return Self::Unknown(Doubt::NoSource),
        }
        match (files.is_empty(), is_cut_off) {
            (false, _) => Self::Unapplied {
                since: commit,
                files,
            },
            (true, false) => Self::Applied { commit },
            (true, true) => Self::Unknown(Doubt::TooManyFiles),
        }
    }
}

pub fn state_of(differences: Option<&[Difference]>) -> State {
    let is_accepted = |it: &Difference| matches!(it.explanation, Explanation::Accepted { .. });
    match differences {
        None => State::Failed,
        Some(all) if all.iter().all(is_accepted) => State::Clean,
        Some(_) => State::Drifted,
    }
}
