//! Writes each stack's status and the overall one, which a late job must never turn green.

use std::collections::BTreeMap;

use super::{ActionVenue, Reach};
use crate::approval::{Conclusion, Entry, Row, Standing, State, Subject};
use crate::github::{CHECK_NAME, NewStatus, StatusState};
use crate::ledger::{Ledger, Result};
use crate::names::Sha;
use crate::pull_request::Venue;
use crate::render::comment::{self, Scene};

impl ActionVenue {
    pub(super) async fn write_statuses(
        &mut self,
        standing: &Standing,
        scene: &Scene<'_>,
    ) -> Result<()> {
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

    pub(super) fn answers_for(&self, standing: &Standing) -> bool {
        let is_another = |row: &Row| {
            matches!(row.subject, Subject::Stack(_)) && !self.own.contains(&row.subject)
        };
        match self.reach {
            Reach::OwnStacks | Reach::Verdicts => false,
            Reach::AllIfAlone => !standing.rows.iter().any(is_another),
            Reach::All => true,
        }
    }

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
            let lineage = |entry: &Entry| entry.planned().map(|plan| (plan.lineage, plan.demand));
            judged
                .and_then(|row| row.entry.as_ref())
                .is_none_or(|judged| lineage(judged) != lineage(entry))
        }))
    }
}
