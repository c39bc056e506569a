//! Keeps the check run, which pull requests with the same head share.

use super::AppVenue;
use crate::approval::{Conclusion, Row, Standing};
use crate::github::CheckRun;
use crate::ledger::Result;
use crate::names::Sha;
use crate::pull_request::memo::{CheckMemo, Footing, Memo};
use crate::pull_request::{Venue, annotations};
use crate::render::comment::{self, Scene};
use crate::store::digest;

impl AppVenue {
    /// The pull requests that share a check with this one, or did, if there is news for them.
    pub async fn sharers_to_tell(&self) -> Result<Vec<i64>> {
        let (before, now) = (&self.opened.1, &self.row.memo.footing);
        let mut numbers = Vec::new();
        for footing in before.iter().chain(now).filter(|_| before != now) {
            numbers.extend(
                self.sharers(&footing.head)
                    .await?
                    .into_iter()
                    .map(|it| it.0),
            );
        }
        Ok(numbers)
    }

    /// The other pull requests with this head, and whether each holds the check.
    async fn sharers(&self, head: &Sha) -> Result<Vec<(i64, bool)>> {
        let others = self.ledger.store.others_at::<Memo>(self.ledger.key(), head);
        let holds = |memo: Memo| memo.footing.is_some_and(|it| it.holds && it.head == *head);
        let others = others.await?.into_iter();
        Ok(others.map(|(number, memo)| (number, holds(memo))).collect())
    }

    pub(super) async fn write_check(
        &mut self,
        standing: &Standing,
        scene: &Scene<'_>,
    ) -> Result<()> {
        let rows: Vec<&Row> = standing.rows.iter().collect();
        let reviews = rows
            .iter()
            .filter_map(|row| row.planned()?.review.as_deref());
        let title = comment::headline(&rows);
        let mut run = CheckRun {
            conclusion: standing.conclusion(),
            summary: match rows.is_empty() {
                true => format!("{title}."),
                false => comment::top(&rows, &mut comment::outlines(&rows, scene), scene),
            },
            title: format!("{title:.200}"),
            details_url: self.pages().unwrap_or_default(),
            annotations: annotations(reviews),
        };
        let (head, holds) = (scene.head.clone(), run.conclusion != Conclusion::Pass);
        let sharers = self.sharers(&head).await?;
        if let Some((holder, _)) = sharers.iter().find(|(_, they_hold)| *they_hold && !holds) {
            (run.conclusion, run.title) = (Conclusion::Pending, comment::held_by(*holder));
        }
        // Whenever a sharer has news, its run may have taken the place of this one's.
        let digest = digest(&format!("{}{sharers:?}", run.to_json()));
        let memo = &mut self.row.memo;
        memo.footing = Some(Footing {
            head: head.clone(),
            holds,
        });
        if memo
            .check
            .as_ref()
            .is_some_and(|last| last.head == head && last.digest == digest)
        {
            return Ok(());
        }
        let last = memo
            .check
            .take()
            .filter(|last| last.head == head && last.in_progress && sharers.is_empty());
        self.save().await?;
        // A completed run cannot be reopened, and an update adds to its annotations.
        let id = match last {
            Some(last) if run.conclusion != Conclusion::Pending => {
                self.repo.update_check(last.id, &run).await?
            }
            _ => self.repo.create_check(&head, &run).await?,
        };
        let in_progress = run.conclusion == Conclusion::Pending;
        self.row.memo.check = Some(CheckMemo {
            id,
            head,
            digest,
            in_progress,
        });
        Ok(())
    }
}
