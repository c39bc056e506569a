//! Brings a stack's issue in line with a check. This is written once, for both modes.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::cause::{Code, Since, state_of};
use super::{Check, Record, State, issue};
use crate::config::Config;
use crate::github::{self, Issue, Repo};
use crate::names::{Sha, StackName};

/// GitHub lists no more of a comparison's files than this.
const MAX_FILES: usize = 300;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    GitHub(#[from] github::Error),
    #[error(
        "this commit is not on `{branch}`, which `{stack}` is applied from\n\
         help: check for drift on that branch; for a pull request, use `planward submit`"
    )]
    OtherBranch { stack: StackName, branch: String },
}

/// What came of a check.
#[derive(Debug, Serialize, Deserialize)]
pub struct Report {
    pub state: State,
    /// The issue, while it is open.
    pub issue: Option<i64>,
    /// In Markdown.
    pub text: String,
}

/// One repository's drift issues.
pub struct Watch<'a> {
    repo: &'a Repo,
    /// Issues by anyone else are not planward's.
    login: &'a str,
    config: &'a Config,
}

impl<'a> Watch<'a> {
    pub fn new(repo: &'a Repo, login: &'a str, config: &'a Config) -> Self {
        Self {
            repo,
            login,
            config,
        }
    }

    /// `in_sync` is from the stack's last record, and `applied` is the commit of its last successful
    /// apply. Returns the new record, or `None` for a check that a later commit has overtaken.
    pub async fn take(
        &self,
        check: &Check,
        in_sync: Option<&Sha>,
        applied: Option<&Sha>,
        run_url: Option<&str>,
    ) -> Result<Option<(Record, Report)>, Error> {
        let (stack, repository) = (&check.stack, self.repo.repository().await?);
        let branch = self.config.branch_of(stack, &repository.default_branch);
        if !self.repo.reaches(branch, &check.commit).await? {
            let (stack, branch) = (stack.clone(), branch.to_owned());
            return Err(Error::OtherBranch { stack, branch });
        }
        let mut nearest: Option<(u64, Since)> = None;
        for known in in_sync
            .into_iter()
            .chain(applied.filter(|it| Some(*it) != in_sync))
        {
            match self
                .repo
                .compare(known.as_str(), check.commit.as_str())
                .await?
            {
                Some(gone_on)
                    if gone_on.behind_by == 0
                        && nearest.as_ref().is_none_or(|it| gone_on.ahead_by < it.0) =>
                {
                    nearest = Some((gone_on.ahead_by, since(known, gone_on)));
                }
                Some(other) if other.behind_by > 0 && self.repo.reaches(branch, known).await? => {
                    return Ok(None);
                }
                _ => {}
            }
        }
        let code = Code::of(nearest.map(|(_, since)| since), check.footprint.as_ref());
        let state = state_of(check.differences.as_deref());
        let is_in_sync = state == State::Clean || matches!(code, Code::Applied { .. });
        let record = Record {
            state,
            checked_at: Timestamp::now(),
            in_sync: is_in_sync.then_some(&check.commit).or(in_sync).cloned(),
        };
        let writer = issue::Writer {
            check,
            at: record.checked_at,
            repository_url: &repository.html_url,
            run_url,
        };
        let (text, issue) = match &check.differences {
            None => (
                writer.failed(),
                Some(self.warn(stack, &writer.failed()).await?),
            ),
            Some(differences) => {
                let findings = writer.findings(differences, &code);
                let (open, body) = (
                    self.open_issue(stack).await?,
                    issue::body(stack, "", &findings),
                );
                (
                    findings,
                    match (state, open) {
                        (State::Clean, None) => None,
                        (State::Clean, Some(open)) => self
                            .repo
                            .edit_issue(open.number, &body, false)
                            .await
                            .map(|()| None)?,
                        (_, open) => Some(self.keep_open(stack, open, &body).await?),
                    },
                )
            }
        };
        Ok(Some((record, Report { state, issue, text })))
    }

    /// Says that no check has come since `last`, and returns the issue's number.
    pub async fn report_overdue(&self, stack: &StackName, last: Timestamp) -> github::Result<i64> {
        self.warn(stack, &issue::overdue(stack, last)).await
    }

    /// Puts a notice above whatever an open issue last found.
    async fn warn(&self, stack: &StackName, notice: &str) -> github::Result<i64> {
        let open = self.open_issue(stack).await?;
        let findings = open.as_ref().map_or("", |it| issue::findings_in(it.body()));
        let body = issue::body(stack, notice, findings);
        self.keep_open(stack, open, &body).await
    }

    /// The stack's open issue. Two checks that ran at once may each have opened one, and then all
    /// but the oldest are closed.
    async fn open_issue(&self, stack: &StackName) -> github::Result<Option<Issue>> {
        let marker = issue::marker(stack);
        let mut issues = self.repo.open_issues_marked(self.login, &marker).await?;
        let oldest = issues.pop();
        for double in issues {
            let body = format!(
                "Continued in #{}.",
                oldest.as_ref().map_or(0, |it| it.number)
            );
            self.repo.edit_issue(double.number, &body, false).await?;
        }
        Ok(oldest)
    }

    /// Writes the open issue, or reopens the stack's closed one, or else opens its first.
    async fn keep_open(
        &self,
        stack: &StackName,
        open: Option<Issue>,
        body: &str,
    ) -> github::Result<i64> {
        let existing = match open {
            Some(open) => Some(open),
            None => {
                self.repo
                    .closed_issue_marked(self.login, &issue::marker(stack))
                    .await?
            }
        };
        match existing {
            Some(issue) => self
                .repo
                .edit_issue(issue.number, body, true)
                .await
                .map(|()| issue.number),
            None => Ok(self
                .repo
                .create_issue(&issue::title(stack), body)
                .await?
                .number),
        }
    }
}

fn since(commit: &Sha, comparison: github::Comparison) -> Since {
    let is_cut_off = comparison.files.len() >= MAX_FILES;
    let files = comparison
        .files
        .into_iter()
        .flat_map(|it| it.previous_filename.into_iter().chain([it.filename]));
    Since {
        commit: commit.clone(),
        files: files.collect(),
        is_cut_off,
    }
}
