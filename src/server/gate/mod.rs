//! The gate's records with the service, which also knows of other pull requests and earlier applies.

mod attempt;
mod break_glass;
mod combined;

pub use attempt::ApplyAttempt;
pub use break_glass::{COMMIT_BY, Emergency};

use crate::api::Ruling;
use crate::apply_gate::{Combined, GateInput, Records};
use crate::approval::{ApplyResult, Halt};
use crate::gate::Verdict;
use crate::github::Repo;
use crate::ledger::{Content, Ledger};
use crate::notify::Alert;
use crate::pull_request::read_status_for;
use crate::server::failure::{Failure, Result};
use crate::store::{AuditEvent, ChangedResource};

impl Records for ApplyAttempt<'_> {
    type Error = Failure;

    fn repo(&self) -> &Repo {
        &self.repo.github
    }

    async fn gather(&mut self, input: &mut GateInput) -> Result<()> {
        if let Some(pull) = input.context.pull.clone() {
            self.apply.pull = Some(pull.number);
            if let Some(landed) = pull.landed_as() {
                (self.apply.commit, input.commit) = (landed.clone(), landed);
            }
            let mut publisher = self.service.publisher(self.repo, pull).await?;
            let (settings, fresh, after) = (&input.context.settings, &input.fresh, &input.after);
            input.status = Some(read_status_for(&mut publisher, settings, fresh, after).await?);
            input.shown = input.reviewed().and_then(|plan| plan.review.clone());
            input.is_shown_trusted = true;
        }
        input.overtaken = self.find_order(&input.context).await?;
        Ok(())
    }

    async fn combine(&mut self, input: &GateInput) -> Result<Combined> {
        combined::find(self, input).await
    }

    async fn record_ruling(&mut self, input: &GateInput, ruling: &mut Ruling) -> Result<()> {
        let verdict = ruling.verdict;
        if input.is_waiting() && verdict == Verdict::NotApproved {
            return Ok(());
        }
        self.apply.changes = Some(ChangedResource::all_in(&input.fresh));
        if verdict == Verdict::Cleared {
            self.share_out(&input.combined);
            let own = self.apply.pull.zip(input.row().cloned());
            self.spend(if input.combined.is_empty() {
                own.as_slice()
            } else {
                &input.combined
            });
        }
        if ruling.lets_through() {
            ruling.claim_seconds = self.let_through(verdict).await?;
        }
        let event = match verdict.passes() {
            true => AuditEvent::Passed,
            false => AuditEvent::Refused,
        };
        let observed = if ruling.observed { " (observing)" } else { "" };
        self.audit(event, verdict.name() + observed).await
    }

    async fn publish(&mut self, input: &GateInput, content: Content) -> Result<()> {
        if let Some(pull) = &input.context.pull {
            let ledger = self.service.ledger(self.repo, pull.number);
            ledger.add(&input.submission(pull, content)).await?;
        }
        self.refresh(input).await
    }

    async fn add_receipt(&mut self, input: &GateInput, result: ApplyResult) -> Result<()> {
        if let (Some(number), Some(plan)) = (self.apply.pull, input.reviewed()) {
            let (store, key) = (
                &self.service.store,
                self.service.ledger(self.repo, number).key(),
            );
            let receipt = input.receipt(result);
            store
                .save_receipt(key, &self.apply.stack, plan.lineage, &receipt)
                .await?;
        }
        self.refresh(input).await
    }

    async fn set_halt(&mut self, input: &GateInput, halt: Option<&Halt>) -> Result<()> {
        if let Some(pull) = &input.context.pull {
            let mut ledger = self.service.ledger(self.repo, pull.number);
            ledger
                .set_halt(&self.apply.stack, &pull.head.sha, halt)
                .await?;
        }
        Ok(())
    }

    async fn lock(&mut self, _: &GateInput) -> Result<()> {
        if let Some(number) = self.apply.pull {
            let mut ledger = self.service.ledger(self.repo, number);
            ledger.set_lock(&self.apply.stack, true).await?;
        }
        Ok(self
            .service
            .refresh_all_with(self.apply.repo, &self.apply.stack)
            .await?)
    }

    async fn alert(&mut self, _: &GateInput, alert: Alert) -> Result<()> {
        Ok(self.service.alert(self.apply.repo, &alert).await?)
    }

    async fn refresh(&mut self, _: &GateInput) -> Result<()> {
        if let Some(number) = self.apply.pull {
            self.service.refresh(self.apply.repo, number).await?;
        }
        Ok(())
    }
}
