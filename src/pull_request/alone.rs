//! A pull request as the Action alone keeps it: a comment and a commit status for each stack, so
//! that the jobs of a matrix never write to the same thing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;

use super::{Remarks, Venue};
use crate::approval::{ChangedFile, Conclusion, Outcome, Row, Standing, State, Subject};
use crate::github::{CHECK_NAME, Comment, NewStatus, Pull, Repo, StatusState};
use crate::ledger::{Ledger, Result, StatusLedger};
use crate::names::Sha;
use crate::render::comment::{self, MARKER, Parsed, Scene, Section};
use crate::review::Review;

/// Plans that other jobs left in a comment may take this much of it before it counts as full.
const MAX_KEPT_BYTES: usize = 30_000;

/// How much of the pull request a job answers for.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// The stacks that it submits. It can hold the pull request, but never release it.
    OwnStacks,
    /// No plan, only the verdicts above the plans in the comments.
    Verdicts,
    /// Its own stacks, and the whole pull request if it has no others.
    AllIfAlone,
    All,
}

pub struct ActionVenue {
    repo: Repo,
    pull: Pull,
    login: String,
    ledger: StatusLedger,
    reach: Reach,
    /// planward's comments, oldest first.
    boards: Vec<Board>,
    /// What this job has news of.
    own: BTreeSet<Subject>,
}

struct Board {
    comment: Comment,
    sections: Vec<Section>,
}

impl ActionVenue {
    pub async fn open(
        repo: Repo,
        pull: Pull,
        login: &str,
        reach: Reach,
        own: BTreeSet<Subject>,
    ) -> Result<Self> {
        let mut ledger = StatusLedger::new(
            repo.clone(),
            login.to_owned(),
            pull.number,
            pull.head.sha.clone(),
        );
        let mut boards = Vec::new();
        for comment in repo.comments(pull.number).await? {
            if comment.is_marked(login, MARKER) {
                let Parsed(sections) = Parsed::of(&comment.body);
                ledger.last_heads.extend(
                    sections
                        .iter()
                        .map(|it| (it.subject.clone(), it.head.clone())),
                );
                boards.push(Board { comment, sections });
            }
        }
        Ok(Self {
            repo,
            pull,
            login: login.to_owned(),
            ledger,
            reach,
            boards,
            own,
        })
    }

    /// The review that a comment carries for a subject. It is for display, and proves nothing.
    pub fn displayed_review(&self, subject: &Subject) -> Option<Review> {
        self.section(subject)?.review()
    }

    /// Posts the overall status on `commit`.
    pub async fn post_overall(&mut self, commit: &Sha, standing: &Standing) -> Result<()> {
        let rows: Vec<&Row> = standing.rows.iter().collect();
        self.post(commit, standing.conclusion(), &comment::headline(&rows))
            .await
    }

    async fn post(&mut self, commit: &Sha, conclusion: Conclusion, words: &str) -> Result<()> {
        let status = NewStatus {
            context: CHECK_NAME.into(),
            state: conclusion.into(),
            description: Some(format!("{words:.140}")),
            target_url: Some(self.pull.html_url.clone()),
        };
        self.ledger.post(commit, status).await
    }

    /// Another open pull request with the same head, and so the same status, that has not passed.
    async fn holder(&mut self) -> Result<Option<i64>> {
        let head = &self.pull.head.sha;
        let overall = self.ledger.statuses(head).await?.iter().rev();
        let overall = overall.filter(|status| status.context == CHECK_NAME);
        let word = |status: &NewStatus| {
            let number = status
                .target_url
                .as_ref()?
                .rsplit('/')
                .next()?
                .parse()
                .ok()?;
            let is_held = status.description.as_ref()?.starts_with(comment::HELD_BY);
            Some((number, status.state == StatusState::Success || is_held))
        };
        let last_words: BTreeMap<i64, bool> = overall.filter_map(word).collect();
        for (number, passed) in last_words {
            if !passed && number != self.pull.number {
                let other = self.repo.pull(number).await?;
                if other.is_open() && other.head.sha == *head {
                    return Ok(Some(number));
                }
            }
        }
        Ok(None)
    }

    fn section(&self, subject: &Subject) -> Option<&Section> {
        let mut sections = self.boards.iter().flat_map(|board| &board.sections);
        sections.find(|section| section.subject == *subject)
    }

    fn answers_for(&self, standing: &Standing) -> bool {
        let is_another = |row: &Row| {
            matches!(row.subject, Subject::Stack(_)) && !self.own.contains(&row.subject)
        };
        match self.reach {
            Reach::OwnStacks | Reach::Verdicts => false,
            Reach::AllIfAlone => !standing.rows.iter().any(is_another),
            Reach::All => true,
        }
    }

    /// The rows whose sections this job writes anew.
    fn rows_to_draw(&self, standing: &Standing) -> Vec<Row> {
        let is_notice = |row: &Row| matches!(row.subject, Subject::Rules | Subject::Removal(_));
        let mut rows = standing.rows.clone();
        rows.retain(|row| {
            self.own.contains(&row.subject) || (is_notice(row) && self.speaks_for_all())
        });
        for row in &mut rows {
            let last = self.section(&row.subject);
            if let Some(Outcome::Planned(plan)) = row.entry.as_mut().map(|entry| &mut entry.outcome)
                && let Some(last) = last
                && (last.head != self.pull.head.sha
                    || last.fingerprint.as_ref() != Some(&plan.fingerprint))
            {
                plan.previous = last.review().map(Arc::new);
            }
        }
        rows
    }

    /// Writes a comment with these sections, or deletes it if none is left.
    async fn write(
        &self,
        board: Option<&Board>,
        mut sections: Vec<Section>,
        standing: &Standing,
        scene: &Scene<'_>,
    ) -> Result<Option<Timestamp>> {
        let mut rows = Vec::new();
        for section in &mut sections {
            let row = standing
                .rows
                .iter()
                .find(|row| row.subject == section.subject);
            // A plan that is no longer the recorded one must not stay on show.
            if row.and_then(Row::planned).map(|plan| &plan.fingerprint)
                != section.fingerprint.as_ref()
            {
                (section.body, section.fingerprint) = (String::new(), None);
            }
            rows.extend(row);
        }
        let top = comment::top(&rows, &mut sections, scene);
        let text = comment::assemble(&top, &sections, true);
        let all_shown = rows
            .iter()
            .filter_map(|row| row.planned())
            .all(|plan| plan.shown.is_some());
        let updated = match board.map(|board| &board.comment) {
            Some(old) if sections.is_empty() => {
                return Ok(self.repo.delete_comment(old.id).await.map(|()| None)?);
            }
            Some(old) if old.body == text && all_shown => Some(old.clone()),
            Some(old) => {
                self.repo
                    .update_comment(self.pull.number, old.id, &text)
                    .await?
            }
            None => None,
        };
        Ok(Some(match updated {
            Some(updated) => updated.updated_at,
            None => {
                self.repo
                    .create_comment(self.pull.number, &text)
                    .await?
                    .updated_at
            }
        }))
    }
}

impl Venue for ActionVenue {
    type Ledger = StatusLedger;

    const JOBS_ARE_PLANS: bool = true;

    fn repo(&self) -> &Repo {
        &self.repo
    }

    fn pull(&self) -> &Pull {
        &self.pull
    }

    fn login(&self) -> &str {
        &self.login
    }

    fn pages(&self) -> Option<String> {
        None
    }

    fn ledger(&mut self) -> &mut StatusLedger {
        &mut self.ledger
    }

    fn speaks_for_all(&self) -> bool {
        matches!(self.reach, Reach::AllIfAlone | Reach::All)
    }

    async fn changed_files(&mut self) -> Result<Option<Vec<ChangedFile>>> {
        Ok(self.repo.pull_files(self.pull.number).await?)
    }

    async fn remarks(&mut self, _: bool) -> Result<Remarks> {
        Ok(Remarks {
            label_was_taken: true,
            ..Remarks::default()
        })
    }

    async fn show(
        &mut self,
        standing: &Standing,
        scene: &Scene<'_>,
    ) -> Result<Vec<(Subject, Timestamp)>> {
        let drawn = self.rows_to_draw(standing);
        let drawn: Vec<&Row> = drawn.iter().collect();
        let is_drawn = |section: &Section| drawn.iter().any(|row| row.subject == section.subject);
        let others = |board: &Board| -> Vec<Section> {
            board
                .sections
                .iter()
                .filter(|it| !is_drawn(it))
                .cloned()
                .collect()
        };
        let has_room = |board: &Board| {
            others(board).iter().map(|it| it.size(true)).sum::<usize>() <= MAX_KEPT_BYTES
        };
        let holds_drawn = |board: &Board| board.sections.iter().any(is_drawn);
        let home = self
            .boards
            .iter()
            .position(|board| holds_drawn(board) && has_room(board));

        let mut shown = Vec::new();
        if !drawn.is_empty() {
            let board = home.map(|index| &self.boards[index]);
            let mut sections = board.map(others).unwrap_or_default();
            sections.extend(comment::sections(&drawn, &sections, scene, true));
            if let Some(at) = self.write(board, sections, standing, scene).await? {
                shown.extend(drawn.iter().map(|row| (row.subject.clone(), at)));
            }
        }
        for (index, board) in self.boards.iter().enumerate() {
            if Some(index) == home
                || !(holds_drawn(board) || matches!(self.reach, Reach::Verdicts | Reach::All))
            {
                continue;
            }
            // Its own job may have put a newer plan there since it was listed.
            let now = self.repo.comment(board.comment.id).await?;
            if now.is_some_and(|now| now.body == board.comment.body) {
                self.write(Some(board), others(board), standing, scene)
                    .await?;
            }
        }
        Ok(shown)
    }

    async fn conclude(&mut self, standing: &Standing, scene: &Scene<'_>) -> Result<()> {
        for row in standing.rows.iter().filter(|row| row.entry.is_some()) {
            if self.speaks_for_all() || self.own.contains(&row.subject) {
                self.ledger
                    .restate(&row.subject, row.conclusion(), comment::state_words(row))
                    .await?;
            }
        }
        let holds = standing.rows.iter().any(|row| {
            let is_known_here =
                self.own.contains(&row.subject) || !matches!(row.state, State::AwaitingPlan);
            is_known_here && row.conclusion() != Conclusion::Pass
        });
        if !self.pull.is_open() || !(holds || self.answers_for(standing)) {
            return Ok(());
        }
        if standing.conclusion() != Conclusion::Pass {
            self.ledger.refresh();
            return self.post_overall(scene.head, standing).await;
        }
        // Statuses cannot be compared and set in one step. So look before, for a plan that arrived
        // while this job worked, and again after, for one that arrived during the write.
        if self.has_news(standing, scene).await? {
            return Ok(());
        }
        if let Some(holder) = self.holder().await? {
            return self
                .post(scene.head, Conclusion::Pending, &comment::held_by(holder))
                .await;
        }
        self.post_overall(scene.head, standing).await?;
        if self.has_news(standing, scene).await? {
            self.post(scene.head, Conclusion::Pending, "Another plan has arrived")
                .await?;
        }
        Ok(())
    }

    async fn ensure_label(&mut self, name: &str) -> Result<()> {
        Ok(self.repo.ensure_label(name).await?)
    }

    async fn remove_label(&mut self, name: &str) -> Result<()> {
        Ok(self.repo.remove_label(self.pull.number, name).await?)
    }
}

impl ActionVenue {
    /// Whether the ledger now holds a plan, or a failure, that `standing` did not take in.
    async fn has_news(&mut self, standing: &Standing, scene: &Scene<'_>) -> Result<bool> {
        self.ledger.refresh();
        let entries = self.ledger.entries(scene.config).await?;
        let mut stacks = entries
            .iter()
            .filter(|it| it.head == *scene.head && matches!(it.subject, Subject::Stack(_)));
        Ok(stacks.any(|entry| {
            let judged = standing
                .rows
                .iter()
                .find(|row| row.subject == entry.subject);
            let lineage = |entry: &crate::approval::Entry| {
                entry.planned().map(|plan| (plan.lineage, plan.demand))
            };
            judged
                .and_then(|row| row.entry.as_ref())
                .is_none_or(|judged| lineage(judged) != lineage(entry))
        }))
    }
}
