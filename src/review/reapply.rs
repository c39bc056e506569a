//! Applies a repository's settings to a review that may have been made without them.

use jiff::civil::Date;

use super::document::{Change, NamesOnly, Review};
use super::tree::{Body, Key, Leaf, Node, Op, TextLine};
use crate::config::{CHECK_IDS, Config, Level};
use crate::redact::{self, Named, Reason, Redactor, Search, Secrets, Suspicion};

impl Review {
    /// Hides what looks like a secret or is named in the settings, and its copies, and gives
    /// findings the levels and the acceptances that the settings give them on `today`.
    pub fn reapply(&mut self, config: &Config, today: Date) {
        let mut secrets = Secrets::default();
        for change in self.all_changes_mut() {
            let mut named = Named::new(
                &config.redact.attributes,
                &change.resource_type,
                &change.address,
            );
            let mut hider = Hider {
                named: &mut named,
                secrets: &mut secrets,
            };
            match change.address.strip_prefix("output.") {
                Some(name) => change
                    .attributes
                    .iter_mut()
                    .for_each(|it| hider.node(it, Suspicion::of(name))),
                None => hider.members(&mut change.attributes, Suspicion::None),
            }
        }
        self.hide_copies(&Redactor::from(secrets));
        self.judge(config, today);
    }

    /// The same review with no values.
    pub fn names_only(&self) -> Self {
        let mut review = self.clone();
        review.drop_values(NamesOnly::Settings, &Config::default());
        review.derive();
        review
    }

    /// The last step in making a review, and in taking one over.
    pub(super) fn judge(&mut self, config: &Config, today: Date) {
        if config.names_only(&self.stack) {
            self.drop_values(NamesOnly::Settings, config);
        }
        self.findings.retain_mut(|finding| {
            finding.severity = config.level_of(&finding.id).unwrap_or(finding.severity);
            let address = finding.address.as_deref().unwrap_or_default();
            finding.accepted = config
                .acceptance(&self.stack, &finding.id, address, today)
                .map(|it| it.reason.clone());
            finding.severity != Level::Off
        });
        self.derive();
    }

    /// Keeps top-level names only: the keys of a map are values too.
    pub(super) fn drop_values(&mut self, why: NamesOnly, config: &Config) {
        self.names_only.get_or_insert(why);
        for change in self.all_changes_mut() {
            change.attributes.retain(|node| node.op != Op::Keep);
            change
                .attributes
                .iter_mut()
                .for_each(|node| node.hide(Reason::NamesOnly));
            change
                .import
                .iter_mut()
                .flat_map(|it| &mut it.id)
                .filter(|id| **id != Leaf::Unknown)
                .for_each(|id| *id = Leaf::Hidden(Reason::NamesOnly));
            change
                .dependencies
                .iter_mut()
                .for_each(|it| it.value = None);
        }
        self.provider_settings
            .iter_mut()
            .for_each(|it| it.value = None);
        self.failed_checks
            .iter_mut()
            .for_each(|it| it.messages.clear());
        let quotes_nothing =
            |id: &str| CHECK_IDS.contains(&id) || config.rules.iter().any(|rule| rule.id == id);
        for finding in self
            .findings
            .iter_mut()
            .filter(|it| !quotes_nothing(&it.id))
        {
            finding.message = "Its message is left out, since it may quote a value.".into();
            finding.snippet = None;
        }
    }

    fn hide_copies(&mut self, redactor: &Redactor) {
        let search = redactor.search();
        let text = |text: &mut String| *text = search.hide(text).0;
        let address = |address: &mut String| *address = redactor.address(address).0;
        for change in self.all_changes_mut() {
            let Change {
                moved_from,
                reason,
                import,
                dependencies,
                attributes,
                ..
            } = change;
            moved_from
                .iter_mut()
                .chain([&mut change.address])
                .for_each(address);
            dependencies
                .iter_mut()
                .flat_map(|it| &mut it.references)
                .for_each(address);
            reason.iter_mut().for_each(text);
            import
                .iter_mut()
                .flat_map(|it| &mut it.id)
                .for_each(|id| hide_in_leaf(id, search));
            attributes
                .iter_mut()
                .for_each(|node| hide_in_body(&mut node.diff, search));
        }
        self.provider_settings
            .iter_mut()
            .flat_map(|it| &mut it.value)
            .for_each(|it| hide_in_leaf(it, search));
        for check in &mut self.failed_checks {
            address(&mut check.address);
            check.messages.iter_mut().for_each(text);
        }
        for finding in &mut self.findings {
            finding.address.iter_mut().for_each(address);
            finding
                .snippet
                .iter_mut()
                .chain([&mut finding.message])
                .for_each(text);
        }
    }
}

/// Hides values for their names, and notes them as secrets.
struct Hider<'h, 'n> {
    named: &'h mut Named<'n>,
    secrets: &'h mut Secrets,
}

impl Hider<'_, '_> {
    fn members(&mut self, nodes: &mut [Node], around: Suspicion) {
        let member = |name: &str| {
            nodes
                .iter()
                .find(|it| it.key.name() == Some(name))?
                .diff
                .leaves()
                .last()?
                .text()
        };
        let of_node = |node: &Node| {
            node.key
                .name()
                .map_or(around, |key| around.beside(key, member))
        };
        let suspicions: Vec<Suspicion> = nodes.iter().map(of_node).collect();
        nodes
            .iter_mut()
            .zip(suspicions)
            .for_each(|(node, suspicion)| self.node(node, suspicion));
    }

    fn node(&mut self, node: &mut Node, suspicion: Suspicion) {
        let outer = self.named.push(node.key.step());
        let is_document = matches!(
            node.diff,
            Body::Text(_) | Body::JsonObject(_) | Body::JsonList(_)
        );
        if self.named.is_named() {
            self.take(node);
            node.hide(Reason::Settings);
        } else if is_document && suspicion >= Suspicion::Sure {
            self.take(node);
            node.hide(Reason::Name);
        }
        match &mut node.diff {
            Body::Value { before, after } => {
                for leaf in before.iter_mut().chain(after) {
                    match &*leaf {
                        Leaf::String(text) | Leaf::Literal(text) if suspicion.condemns(text) => {
                            self.secrets.add(text);
                            *leaf = Leaf::Hidden(Reason::Name);
                        }
                        _ => self.secrets.add_found_in(leaf.text().unwrap_or_default()),
                    }
                }
            }
            Body::Text(lines) => [Op::Add, Op::Remove]
                .iter()
                .for_each(|other| self.secrets.add_found_in(&side(lines, *other))),
            Body::Object(nodes)
            | Body::List(nodes)
            | Body::JsonObject(nodes)
            | Body::JsonList(nodes) => self.members(nodes, suspicion),
        }
        self.named.pop(outer);
    }

    fn take(&mut self, node: &Node) {
        match &node.diff {
            Body::Text(lines) => [Op::Add, Op::Remove]
                .iter()
                .for_each(|other| self.secrets.add(&side(lines, *other))),
            body => body
                .leaves()
                .filter_map(Leaf::text)
                .for_each(|text| self.secrets.add(text)),
        }
        node.diff
            .children()
            .iter()
            .for_each(|child| self.take(child));
    }
}

/// One side of a text, as far as the review holds it: all but the lines with the `other` op.
fn side(lines: &[TextLine], other: Op) -> String {
    let lines = lines.iter().filter(|it| it.op != other);
    lines
        .flat_map(|it| [it.text.text().unwrap_or(redact::HIDDEN), "\n"])
        .collect()
}

fn hide_in_body(body: &mut Body, search: Search<'_>) {
    match body {
        Body::Value { before, after } => before
            .iter_mut()
            .chain(after)
            .for_each(|it| hide_in_leaf(it, search)),
        Body::Text(lines) => [Op::Add, Op::Remove]
            .iter()
            .for_each(|other| hide_in_side(lines, *other, search)),
        Body::Object(nodes)
        | Body::List(nodes)
        | Body::JsonObject(nodes)
        | Body::JsonList(nodes) => {
            for node in nodes {
                if let Key::Name(name) = &mut node.key {
                    *name = search.hide(name).0;
                }
                hide_in_body(&mut node.diff, search);
            }
        }
    }
}

fn hide_in_side(lines: &mut [TextLine], other: Op, search: Search<'_>) {
    let text = side(lines, other);
    let spans = search.spans(&text);
    let mut start = 0;
    for line in lines.iter_mut().filter(|it| it.op != other) {
        let part = start..start + line.text.text().unwrap_or(redact::HIDDEN).len();
        start = part.end + 1;
        if let Some(span) = redact::spans_in(&part, &spans).first() {
            let reason = line.text.reason().or(Some(span.reason));
            line.text = Leaf::redacted((redact::blank(&text, part, &spans), reason));
        }
    }
}

pub(super) fn hide_in_leaf(leaf: &mut Leaf, search: Search<'_>) {
    if let Some((text, Some(reason))) = leaf.text().map(|text| search.hide(text)) {
        *leaf = Leaf::redacted((text, leaf.reason().or(Some(reason))));
    }
}
