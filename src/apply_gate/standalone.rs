//! The gate's records with the Action alone. What it cannot write changes no verdict.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{GateInput, Records};
use crate::approval::{ApplyResult, Halt, Subject};
use crate::gate;
use crate::github::Repo;
use crate::ledger::{Content, Error, Ledger, Result};
use crate::notify::Alert;
use crate::pull_request::{JobScope, Standalone, read_status_for};
use crate::review;

impl Records for Standalone {
    type Error = Error;

    fn repo(&self) -> &Repo {
        &self.repo
    }

    async fn gather(&mut self, input: &mut GateInput) -> Result<()> {
        let Some(pull) = input.context.pull.clone() else {
            return Ok(());
        };
        // Only the head's statuses clear a merged plan. The comment is needed only if they do not.
        let is_merged = pull.merged_at.is_some();
        let mut publisher = self.without_comments(pull, JobScope::Verdicts, BTreeSet::new());
        if !is_merged {
            publisher.read_comments().await?;
        }
        let (settings, fresh, after) = (&input.context.settings, &input.fresh, &input.after);
        input.status = Some(read_status_for(&mut publisher, settings, fresh, after).await?);
        if is_merged && !gate::decide(&input.facts()).passes() {
            publisher.read_comments().await?;
            if publisher.has_commands() {
                input.status = Some(read_status_for(&mut publisher, settings, fresh, after).await?);
            }
        }
        let shown = publisher.displayed_review(&Subject::Stack(input.fresh.stack.clone()));
        if let Some((plan, shown)) = input.reviewed().zip(shown)
            && shown.bound() == plan.fingerprint()
        {
            input.is_shown_trusted = plan.seal.is_some() && plan.seal == review::seal(&shown);
            input.shown = Some(Arc::new(shown));
        }
        Ok(())
    }

    async fn publish(&mut self, input: &GateInput, content: Content) -> Result<()> {
        if let Some(pull) = &input.context.pull {
            let submissions = [input.submission(pull, content)];
            let settings = &input.context.settings;
            self.tolerate(
                self.update(pull.clone(), settings, &submissions, JobScope::OwnStacks)
                    .await,
            );
        }
        Ok(())
    }

    async fn add_receipt(&mut self, input: &GateInput, result: ApplyResult) -> Result<()> {
        self.tolerate(self.record_apply(input, result).await);
        Ok(())
    }

    async fn set_halt(&mut self, input: &GateInput, halt: Option<&Halt>) -> Result<()> {
        if let Some(pull) = &input.context.pull {
            self.tolerate(
                self.ledger(pull)
                    .set_halt(&input.fresh.stack, &pull.head.sha, halt)
                    .await,
            );
            self.has_news = !self.is_batched;
        }
        Ok(())
    }

    /// An apply that cannot hold its stack does not start.
    async fn lock(&mut self, input: &GateInput) -> Result<()> {
        match &input.context.pull {
            Some(pull) => self.ledger(pull).set_lock(&input.fresh.stack, true).await,
            None => Ok(()),
        }
    }

    async fn alert(&mut self, input: &GateInput, alert: Alert) -> Result<()> {
        Standalone::alert(
            self,
            &alert,
            input.status.as_ref().map(|it| (it, input.config())),
        )
        .await;
        Ok(())
    }

    async fn refresh(&mut self, input: &GateInput) -> Result<()> {
        let (pull, has_news) = (
            input.context.pull.clone(),
            std::mem::take(&mut self.has_news),
        );
        if let Some(pull) = pull.filter(|_| has_news || input.has_label()) {
            self.tolerate(
                self.update(pull, &input.context.settings, &[], JobScope::Verdicts)
                    .await,
            );
        }
        Ok(())
    }
}

impl Standalone {
    /// Records how the apply of the reviewed plan ended, and shows that in the comment.
    pub async fn record_apply(&self, input: &GateInput, result: ApplyResult) -> Result<()> {
        let (Some(pull), Some(plan)) = (&input.context.pull, input.reviewed()) else {
            return Ok(());
        };
        let (ledger, receipt) = (self.ledger(pull), input.receipt(result));
        ledger
            .record_receipt(&input.fresh.stack, plan, receipt)
            .await?;
        if self.is_batched && pull.merged_at.is_some() {
            return Ok(());
        }
        let now = self.repo.pull(pull.number).await?;
        self.update(now, &input.context.settings, &[], JobScope::Verdicts)
            .await
            .map(drop)
    }

    fn tolerate<T>(&self, written: Result<T>) {
        if let Err(error) = written {
            (self.warn)(format!(
                "the pull request could not be brought up to date: {error}"
            ));
        }
    }
}
