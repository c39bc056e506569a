//! A pull request as the App keeps it: one comment for all stacks, a check run, and the database.

use jiff::Timestamp;
use tokio::task::block_in_place;

use super::memo::{Audited, CheckMemo, CommentMemo, FilesMemo, Footing, Memo};
use super::{Remarks, Venue, annotations, history};
use crate::approval::{ChangedFile, Conclusion, Row, Span, Standing, Subject};
use crate::github::{CheckRun, Comment, Pull, Repo, User};
use crate::ledger::{Error, Result, SqlLedger};
use crate::names::Sha;
use crate::render::comment::{self, MARKER, Scene};
use crate::store::{AuditEvent, AuditRecord, PullRow, digest};

pub struct AppVenue {
    repo: Repo,
    pull: Pull,
    login: String,
    public_url: String,
    ledger: SqlLedger,
    row: PullRow<Memo>,
    /// Comments of planward's beyond the one that it keeps.
    duplicates: Vec<i64>,
    /// When `pull` was read, and its footing then.
    opened: (Timestamp, Option<Footing>),
}

impl AppVenue {
    pub async fn open(
        repo: Repo,
        pull: Pull,
        login: &str,
        public_url: &str,
        ledger: SqlLedger,
    ) -> Result<Self> {
        let now = Timestamp::now();
        let mut row: PullRow<Memo> = ledger.store.pull(ledger.key()).await?;
        let opened = (now, row.memo.footing.clone());
        row.memo.footing.take_if(|_| !pull.is_open());
        Ok(Self {
            row,
            opened,
            repo,
            pull,
            login: login.to_owned(),
            public_url: public_url.to_owned(),
            ledger,
            duplicates: Vec::new(),
        })
    }

    /// Only the worker that holds the pull request's job may call this.
    pub async fn save(&self) -> Result<()> {
        let (key, pull) = (self.ledger.key(), &self.pull);
        Ok(self
            .ledger
            .store
            .save_pull(
                key,
                pull.is_open(),
                &pull.head.sha,
                self.opened.0,
                &self.row.memo,
            )
            .await?)
    }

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

    /// Finds planward's comment among `comments`, and notes whether someone has edited it.
    fn recognise(&mut self, comments: &[Comment]) {
        let memo = &mut self.row.memo;
        let known = memo.comment.take();
        let is_known = |it: &Comment| known.as_ref().is_some_and(|known| known.id == it.id);
        let mut own: Vec<&Comment> = (comments.iter())
            .filter(|it| is_known(it) || it.is_marked(&self.login, MARKER))
            .collect();
        own.sort_by_key(|it| !is_known(it));
        self.duplicates = own.iter().skip(1).map(|it| it.id).collect();
        let Some(&kept) = own.first() else {
            return;
        };
        let stored = digest(&kept.body);
        memo.comment = Some(match known.filter(|known| known.id == kept.id) {
            Some(known) if known.stored == stored => known,
            known => {
                if known.is_some() && memo.sending.as_ref() != Some(&stored) {
                    let edits = self.row.edited_at.into_iter().chain([kept.updated_at]);
                    self.row.edited_at = edits.min();
                }
                CommentMemo {
                    id: kept.id,
                    sent: stored.clone(),
                    stored,
                    written_at: kept.updated_at,
                }
            }
        });
    }

    /// Returns GitHub's time of the write.
    async fn write_comment(&mut self, text: &str) -> Result<Timestamp> {
        let sent = digest(text);
        let (store, key) = (self.ledger.store.clone(), self.ledger.key());
        if self.row.edited_at.is_some() {
            store.note_edit(key, self.row.edited_at).await?;
        }
        // If the reply is lost, the next job must list the comments to see what GitHub holds.
        let quiet_at = self.row.memo.quiet_at.take();
        self.row.memo.sending = Some(sent.clone());
        self.save().await?;

        let updated = match &self.row.memo.comment {
            Some(known) => {
                self.repo
                    .update_comment(self.pull.number, known.id, text)
                    .await?
            }
            None => None,
        };
        let added = u64::from(updated.is_none());
        let written = match updated {
            Some(updated) => updated,
            None => self.repo.create_comment(self.pull.number, text).await?,
        };
        let memo = &mut self.row.memo;
        memo.sending = None;
        memo.quiet_at = quiet_at.map(|(comments, events)| (comments + added, events));
        memo.comment = Some(CommentMemo {
            id: written.id,
            sent,
            stored: digest(&written.body),
            written_at: written.updated_at,
        });
        let repaired = self.row.edited_at.take();
        memo.tampered.extend(repaired.map(|from| Span {
            from,
            until: written.updated_at,
        }));
        self.save().await?;
        if repaired.is_some() {
            store.clear_edit(key, self.row.comment_events).await?;
        }
        Ok(written.updated_at)
    }

    async fn write_check(&mut self, standing: &Standing, scene: &Scene<'_>) -> Result<()> {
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

    async fn audit_approvals(&mut self, row: &Row, scene: &Scene<'_>) -> Result<()> {
        let Some(plan) = row.planned() else {
            return Ok(());
        };
        let rules = scene.config.rules_of(row.subject.stack());
        let refused = row
            .tally
            .refused
            .as_ref()
            .filter(|_| row.state.wants_label());
        let refused = refused.map(|(login, why)| (login, comment::why_refused(*why, &rules)));
        let now = Audited {
            lineage: plan.lineage,
            approvers: row.tally.approvers.clone(),
            refusal: refused
                .as_ref()
                .map(|(login, why)| format!("{login}: {why}")),
        };
        let before = self
            .row
            .memo
            .audited
            .get(&row.subject)
            .filter(|it| it.lineage == now.lineage);
        let earlier = before.map_or(&[][..], |it| &it.approvers);
        let gained = now
            .approvers
            .iter()
            .filter(|login| !earlier.contains(login));
        let lost = earlier
            .iter()
            .filter(|login| !now.approvers.contains(login));
        let refused = refused.filter(|_| before.is_none_or(|it| it.refusal != now.refusal));
        let events: Vec<_> = (gained.map(|login| (AuditEvent::Approved, login, None)))
            .chain(lost.map(|login| (AuditEvent::Withdrawn, login, None)))
            .chain(refused.map(|(login, why)| (AuditEvent::ApprovalRefused, login, Some(why))))
            .collect();
        for (event, login, detail) in events {
            let record = AuditRecord {
                stack: row.subject.to_string(),
                pull: Some(self.pull.number),
                commit: Some(scene.head.to_string()),
                fingerprint: Some(plan.fingerprint.to_string()),
                actor: Some(login.clone()),
                detail,
                ..AuditRecord::default()
            };
            self.ledger
                .store
                .audit(&self.ledger.repo, event, &record)
                .await?;
        }
        self.row.memo.audited.insert(row.subject.clone(), now);
        Ok(())
    }
}

impl Venue for AppVenue {
    type Ledger = SqlLedger;

    const JOBS_ARE_PLANS: bool = false;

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
        Some(format!(
            "{}/repos/{}/pulls/{}",
            self.public_url, self.repo.name, self.pull.number
        ))
    }

    fn ledger(&mut self) -> &mut SqlLedger {
        &mut self.ledger
    }

    fn speaks_for_all(&self) -> bool {
        true
    }

    async fn changed_files(&mut self) -> Result<Option<Vec<ChangedFile>>> {
        let (head, base) = (self.pull.head.sha.clone(), self.pull.base.sha.clone());
        if let Some(known) = self
            .row
            .memo
            .files
            .as_ref()
            .filter(|it| it.head == head && it.base == base)
        {
            return Ok(known.files.clone());
        }
        let files = self.repo.pull_files(self.pull.number).await?;
        // The list is of whatever the head is now, and must not be remembered for another.
        if self.repo.pull(self.pull.number).await?.head.sha != head {
            return Err(Error::Moved);
        }
        self.row.memo.files = Some(FilesMemo {
            head,
            base,
            files: files.clone(),
        });
        Ok(files)
    }

    async fn remarks(&mut self, afresh: bool) -> Result<Remarks> {
        let now = self
            .pull
            .comments
            .map(|comments| (comments, self.row.comment_events));
        let mut commands = Vec::new();
        if afresh || now.is_none() || now != self.row.memo.quiet_at {
            let comments = match self.pull.comments {
                Some(0) if !afresh && self.row.memo.sending.is_none() => Vec::new(),
                _ => self.repo.comments(self.pull.number).await?,
            };
            if afresh {
                // A worker may have rewritten the comment since the memo was read.
                let latest: PullRow<Memo> = self.ledger.store.pull(self.ledger.key()).await?;
                let stored = |memo: &Memo| memo.comment.as_ref().map(|it| it.stored.clone());
                let earlier =
                    stored(&self.row.memo).filter(|it| Some(it) != stored(&latest.memo).as_ref());
                self.row = latest;
                self.row.memo.sending = self.row.memo.sending.take().or(earlier);
            }
            self.recognise(&comments);
            let by_others = comments
                .iter()
                .filter(|it| !User::is(it.user.as_ref(), &self.login));
            commands.extend(by_others.flat_map(history::commands));
            self.row.memo.quiet_at =
                now.filter(|_| commands.is_empty() && self.duplicates.is_empty());
        }
        let unrepaired = self.row.edited_at.map(|from| Span {
            from,
            until: Timestamp::MAX,
        });
        Ok(Remarks {
            commands,
            tampered: self
                .row
                .memo
                .tampered
                .iter()
                .copied()
                .chain(unrepaired)
                .collect(),
            label_was_taken: afresh || self.row.memo.label_was_taken,
        })
    }

    async fn show(
        &mut self,
        standing: &Standing,
        scene: &Scene<'_>,
    ) -> Result<Vec<(Subject, Timestamp)>> {
        for id in std::mem::take(&mut self.duplicates) {
            self.repo.delete_comment(id).await?;
        }
        let rows: Vec<&Row> = standing.rows.iter().collect();
        let known = self.row.memo.comment.clone();
        // The check is enough to say that plans are on their way.
        if known.is_none()
            && rows
                .iter()
                .all(|row| row.state.conclusion() == Conclusion::Pending)
        {
            return Ok(Vec::new());
        }
        let text = block_in_place(|| {
            let mut sections = comment::sections(&rows, &[], scene, false);
            let top = comment::top(&rows, &mut sections, scene);
            comment::assemble(&top, &sections, false)
        });
        // A plan that is new to the ledger gets a write, and so a time, of its own.
        let all_shown = rows
            .iter()
            .filter_map(|row| row.planned())
            .all(|plan| plan.shown.is_some());
        let intact = all_shown && self.row.edited_at.is_none();
        let at = match known.filter(|known| intact && known.sent == digest(&text)) {
            Some(known) => known.written_at,
            None => self.write_comment(&text).await?,
        };
        Ok(rows.iter().map(|row| (row.subject.clone(), at)).collect())
    }

    async fn conclude(&mut self, standing: &Standing, scene: &Scene<'_>) -> Result<()> {
        for row in &standing.rows {
            self.audit_approvals(row, scene).await?;
        }
        if self.pull.is_open() {
            self.write_check(standing, scene).await?;
        }
        Ok(())
    }

    async fn ensure_label(&mut self, name: &str) -> Result<()> {
        if self.row.memo.label.as_deref() != Some(name) {
            self.repo.ensure_label(name).await?;
            self.row.memo.label = Some(name.to_owned());
        }
        Ok(())
    }

    async fn remove_label(&mut self, name: &str) -> Result<()> {
        self.row.memo.label_was_taken = true;
        self.save().await?;
        Ok(self.repo.remove_label(self.pull.number, name).await?)
    }
}
