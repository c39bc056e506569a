//! Makes the review of a plan.

use std::collections::BTreeSet;

use jiff::civil::Date;

use super::dependencies::{self, Dependencies};
use super::differ::{Differ, Place};
use super::document::{
    Action, Change, Counts, FORMAT, FailedCheck, Import, NamesOnly, Replacement, Review,
};
use super::findings::{self, Exposure};
use super::tree::{Body, Key, Leaf, Node, Op};
use crate::checks::{self, Evidence};
use crate::config::Config;
use crate::fingerprint::{self, Describer};
use crate::names::StackName;
use crate::plan::{
    self, Attribute, OutputChange, Plan, ResourceChange, Step, Tracer, Value, address,
};
use crate::redact::{DigestStart, Named, Reason, Redactor};

/// All that a review depends on besides its plan.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub stack: &'a StackName,
    pub config: &'a Config,
    pub key: Option<&'a fingerprint::Key>,
    /// Values to hide wherever they occur.
    pub secrets: &'a [String],
    /// For the expiry of accepted findings.
    pub today: Date,
    pub evidence: &'a Evidence,
}

pub fn build(plan: &Plan, options: &Options<'_>) -> Review {
    build_where(plan, options, None)
}

/// The review and the fingerprint of the part of a plan at another review's [`Review::items`].
pub fn build_part(plan: &Plan, options: &Options<'_>, items: &BTreeSet<String>) -> Review {
    build_where(plan, options, Some(items))
}

fn build_where(plan: &Plan, options: &Options<'_>, part: Option<&BTreeSet<String>>) -> Review {
    let config = options.config;
    let tracer = Tracer::new(plan);
    let redactor = Redactor::of_plan(plan, &tracer, &config.redact.attributes, options.secrets);
    let mut builder = Builder {
        redactor: &redactor,
        config,
        evidence: Some(options.evidence).filter(|it| it.describes(plan)),
        dependencies: Dependencies::new(&tracer, &redactor),
        exposures: Vec::new(),
    };
    let mut describer = Describer::new(&tracer, &config.fingerprint.ignore);
    let is_wanted = |change: &Change| part.is_none_or(|items| items.contains(&change.item()));

    let (mut changes, mut outputs, mut invocations) = (Vec::new(), Vec::new(), Vec::new());
    for raw in in_order(plan.changes().filter(|it| !it.is_plain_no_op())) {
        changes.extend(
            Some(builder.resource(raw))
                .filter(is_wanted)
                .inspect(|_| describer.change(raw)),
        );
    }
    for raw in plan
        .outputs()
        .filter(|it| it.action() != plan::Action::NoOp)
    {
        outputs.extend(
            Some(builder.output(raw))
                .filter(is_wanted)
                .inspect(|_| describer.output(raw)),
        );
    }
    let mut raw_invocations: Vec<Value<'_>> = plan.field("action_invocations").items().collect();
    raw_invocations.sort_by_key(|it| (it.get("address").as_str(), trigger(*it)));
    for raw in raw_invocations {
        invocations.extend(
            Some(builder.invocation(raw))
                .filter(is_wanted)
                .inspect(|_| describer.invocation(raw)),
        );
    }

    let mut raw_findings = checks::run(plan, config, options.evidence);
    // An old plan does not say what Terraform's own output hides.
    let has_marks = plan.has_sensitivity_marks();
    let exposures = builder.exposures.drain(..).filter(|_| has_marks);
    raw_findings.extend(exposures.map(Exposure::into_finding));
    let mut review = Review {
        format: FORMAT,
        stack: options.stack.clone(),
        fingerprint: describer.finish(options.key),
        counts: Counts::default(),
        changes,
        findings: findings::redact(raw_findings, &redactor),
        outputs,
        invocations,
        deferred: builder.deferred(plan),
        drift: in_order(plan.drift())
            .into_iter()
            .filter_map(|it| builder.drift(it))
            .collect(),
        failed_checks: failed_checks(plan, &redactor),
        incomplete: plan.field("complete").as_bool() == Some(false),
        refresh_only: plan.changes().len() == 0 && plan.drift().len() > 0,
        names_only: None,
        hidden: Default::default(),
        ignored: config
            .fingerprint
            .ignore
            .iter()
            .map(|it| format!("{}: {}", it.resource.as_str(), it.attribute.as_str()))
            .collect(),
        provider_settings: dependencies::provider_settings(&tracer, &redactor),
    };
    if part.is_some() {
        let addresses: BTreeSet<String> = review.effects().map(|it| it.address.clone()).collect();
        review
            .findings
            .retain(|it| it.address.as_ref().is_none_or(|at| addresses.contains(at)));
    }
    if !has_marks {
        review.drop_values(NamesOnly::Unmarked, config);
    }
    review.judge(config, options.today);
    review
}

/// [`super::matches`] relies on this order, which redaction does not affect.
fn in_order<'a>(changes: impl Iterator<Item = ResourceChange<'a>>) -> Vec<ResourceChange<'a>> {
    let mut keyed: Vec<_> = changes.map(|it| (it.address(), it.deposed(), it)).collect();
    keyed.sort_by(|a, b| address::order(a.0, b.0).then(a.1.cmp(&b.1)));
    keyed.into_iter().map(|(.., change)| change).collect()
}

struct Builder<'b, 'a> {
    redactor: &'b Redactor,
    config: &'b Config,
    /// Only when its source is this plan's.
    evidence: Option<&'b Evidence>,
    dependencies: Dependencies<'b, 'a>,
    exposures: Vec<Exposure>,
}

impl<'b, 'a: 'b> Builder<'b, 'a> {
    fn differ<'d>(
        &self,
        resource_type: &str,
        address: &'d str,
        digests: &'d [DigestStart],
    ) -> Differ<'d>
    where
        'b: 'd,
    {
        Differ {
            redactor: self.redactor,
            search: self.redactor.search().with_digests(digests),
            named: Named::new(&self.config.redact.attributes, resource_type, address),
            address,
            is_replacement: false,
        }
    }

    /// What happens to a resource, without its attributes.
    fn outline(&self, raw: ResourceChange<'a>) -> Change {
        let text = |text: &str| self.redactor.search().hide(text).0;
        let (action, replacement) = action_of(raw.action());
        let reason = match action {
            Action::Unknown => Some(text(
                &raw.actions().strings().collect::<Vec<_>>().join(", "),
            )),
            _ => raw.reason().map(text),
        };
        Change {
            address: self.redactor.address(raw.address()).0,
            action,
            deposed: raw.deposed().map(text),
            moved_from: raw.previous_address().map(|it| self.redactor.address(it).0),
            replacement,
            reason,
            ..Change::default()
        }
    }

    fn resource(&mut self, raw: ResourceChange<'a>) -> Change {
        let mut change = self.outline(raw);
        let values = raw.values();
        let digests = self.redactor.digests_within(values);
        let mut differ = self.differ(raw.resource_type(), raw.address(), &digests);
        differ.is_replacement = change.action == Action::Replace;
        let replace_paths: Vec<Vec<Step<'_>>> = raw.replace_paths().collect();
        let forced_by = replace_paths.iter().filter_map(|path| match path.first()? {
            Step::Key(name) => Some(name.to_string()),
            Step::Index(_) => None,
        });
        change.forced_by = forced_by.collect::<BTreeSet<_>>().into_iter().collect();
        change.dependencies = self.dependencies.of(raw);
        change.ignored = self.ignored(raw.resource_type(), raw.address(), values.keys());

        let object = Place::root(values);
        let is_leaving = matches!(change.action, Action::Delete | Action::Forget);
        // What Terraform's own output prints, and the review has no use for.
        let mut unlisted = Vec::new();
        for name in values.keys() {
            let count = change.attributes.len();
            let is_written = || {
                change.dependencies.iter().any(|it| it.name == name)
                    || change.forced_by.iter().any(|it| it == name)
            };
            if values.after_unknown.mask(Step::Key(name)).is_true() && !is_written() {
                change.computed.push(name.into());
                differ.node(
                    object.member(name).old_side(),
                    Step::Key(name),
                    &mut unlisted,
                );
            } else if !is_leaving {
                differ.member(object, name, &mut change.attributes);
            } else if change.action == Action::Delete && !identifies(name) {
                differ.member(object, name, &mut unlisted);
            }
            let says_which = is_leaving || change.action == Action::Replace;
            if says_which
                && change.attributes.len() == count
                && identifies(name)
                && !values.before.get(name).is_empty()
            {
                differ.node(
                    object.member(name).kept(),
                    Step::Key(name),
                    &mut change.attributes,
                );
            }
        }
        for path in &replace_paths {
            mark_cause(&mut change.attributes, path);
        }
        if !raw.importing().is_null() {
            change.import = Some(Import {
                id: self.import_id(raw),
            });
        }
        change.location = self.evidence.and_then(|it| it.locate(raw.address()));
        let in_address = change.address != raw.address()
            && self
                .redactor
                .address(raw.address())
                .1
                .is_some_and(Reason::is_unmarked);
        let exposure = Exposure::of(raw.address(), &change, &unlisted, in_address);
        self.exposures.extend(
            exposure.filter(|it| in_address || !it.is_of_plain_names(values, self.redactor)),
        );
        change
    }

    fn ignored(&self, resource_type: &str, address: &str, names: Vec<&str>) -> Vec<String> {
        let ignored = Named::new(&self.config.fingerprint.ignore, resource_type, address);
        names
            .into_iter()
            .filter(|name| ignored.reaches_into(name))
            .map(String::from)
            .collect()
    }

    /// An id has no mark of its own, and is often the resource's secret, however short.
    fn import_id(&self, raw: ResourceChange<'a>) -> Option<Leaf> {
        let importing = raw.importing();
        let Some(id) = importing.get("id").as_str() else {
            return importing.get("unknown").is_true().then_some(Leaf::Unknown);
        };
        Some(Leaf::redacted(self.redactor.search().thorough().hide(id)))
    }

    fn output(&mut self, raw: OutputChange<'a>) -> Change {
        let address = format!("output.{}", raw.name);
        let mut change = Change {
            address: self.redactor.address(&address).0,
            action: action_of(raw.action()).0,
            dependencies: self.dependencies.of_output(raw),
            ignored: self.ignored("output", &address, vec!["value"]),
            ..Change::default()
        };
        let place = Place::of_output(raw.name, raw.values());
        self.differ("output", &address, &[]).node(
            place,
            Step::Key("value"),
            &mut change.attributes,
        );
        let exposure = Exposure::of(&address, &change, &[], false);
        self.exposures
            .extend(exposure.filter(|it| !it.is_of_plain_names(raw.values(), self.redactor)));
        change
    }

    fn invocation(&mut self, raw: Value<'a>) -> Change {
        let text = |field| raw.get(field).as_str().unwrap_or_default();
        let values = Attribute {
            after_unknown: raw.get("config_unknown"),
            after_sensitive: raw.get("config_sensitive"),
            ..Attribute::unmarked(Value::absent(), raw.get("config_values"))
        };
        let mut change = Change {
            address: self.redactor.address(text("address")).0,
            action: Action::Invoke,
            reason: trigger(raw)
                .map(|(resource, event)| format!("{event} {}", self.redactor.address(resource).0)),
            ..Change::default()
        };
        let mut differ = self.differ(text("type"), text("address"), &[]);
        for name in values.keys() {
            differ.member(Place::root(values), name, &mut change.attributes);
        }
        self.exposures
            .extend(Exposure::of(text("address"), &change, &[], false));
        change
    }

    fn deferred(&self, plan: &'a Plan) -> Vec<Change> {
        let reason = |text: &str| Some(self.redactor.search().hide(text).0);
        let resources = plan.deferred().map(|(why, raw)| Change {
            reason: reason(why),
            ..self.outline(raw)
        });
        let invocations = plan
            .field("deferred_action_invocations")
            .items()
            .map(|raw| {
                let address = raw
                    .get("action_invocation")
                    .get("address")
                    .as_str()
                    .unwrap_or_default();
                Change {
                    address: self.redactor.address(address).0,
                    action: Action::Invoke,
                    reason: raw.get("reason").as_str().and_then(reason),
                    ..Change::default()
                }
            });
        resources.chain(invocations).collect()
    }

    /// `None` when the provider only tidied up.
    fn drift(&self, raw: ResourceChange<'a>) -> Option<Change> {
        let mut change = self.outline(raw);
        let values = raw.values();
        let digests = self.redactor.digests_within(values);
        let mut differ = self.differ(raw.resource_type(), raw.address(), &digests);
        let is_gone = change.action == Action::Delete;
        for name in values.keys() {
            let place = Place::root(values).member(name);
            if !is_gone && values.get(name).drifted() {
                differ.node(place, Step::Key(name), &mut change.attributes);
            } else if is_gone && identifies(name) && !values.before.get(name).is_empty() {
                differ.node(place.kept(), Step::Key(name), &mut change.attributes);
            }
        }
        (is_gone || !change.attributes.is_empty()).then_some(change)
    }
}

fn action_of(action: plan::Action) -> (Action, Option<Replacement>) {
    match action {
        plan::Action::NoOp => (Action::NoOp, None),
        plan::Action::Create => (Action::Create, None),
        plan::Action::Read => (Action::Read, None),
        plan::Action::Update => (Action::Update, None),
        plan::Action::Delete => (Action::Delete, None),
        plan::Action::Forget => (Action::Forget, None),
        plan::Action::DeleteThenCreate => (Action::Replace, Some(Replacement::DestroyFirst)),
        plan::Action::CreateThenDelete => (Action::Replace, Some(Replacement::CreateFirst)),
        plan::Action::CreateAndForget => (Action::Replace, Some(Replacement::ForgetOld)),
        plan::Action::Unknown => (Action::Unknown, None),
    }
}

/// Whether an attribute tells people which real object this is.
fn identifies(name: &str) -> bool {
    matches!(
        name,
        "id" | "name"
            | "tags"
            | "labels"
            | "bucket"
            | "identifier"
            | "cluster_identifier"
            | "filename"
            | "namespace"
            | "display_name"
            | "function_name"
            | "domain_name"
            | "alarm_name"
            | "resource_group_name"
    )
}

/// The resource and the event that make a provider action run.
fn trigger(invocation: Value<'_>) -> Option<(&str, &str)> {
    let trigger = invocation.get("lifecycle_action_trigger");
    let event = trigger
        .get("action_trigger_event")
        .as_str()
        .unwrap_or_default();
    Some((trigger.get("triggering_resource_address").as_str()?, event))
}

/// Flags the node at `path`, or the last one on the way to it.
fn mark_cause(nodes: &mut [Node], path: &[Step<'_>]) -> bool {
    let Some((step, rest)) = path.split_first() else {
        return false;
    };
    let is_at_step = |node: &&mut Node| match (&node.key, step) {
        (Key::Name(name), Step::Key(key)) => name == key,
        (Key::Index(index), Step::Index(at)) => index == at,
        _ => false,
    };
    let Some(node) = nodes
        .iter_mut()
        .filter(|it| it.op != Op::Keep)
        .rfind(is_at_step)
    else {
        return false;
    };
    let is_marked_below = match &mut node.diff {
        Body::Object(inner) | Body::List(inner) => mark_cause(inner, rest),
        _ => false,
    };
    node.forces_replacement |= !is_marked_below;
    true
}

fn failed_checks(plan: &Plan, redactor: &Redactor) -> Vec<FailedCheck> {
    let has_failed = |it: &Value<'_>| matches!(it.get("status").as_str(), Some("fail" | "error"));
    let failed = |object: Value<'_>| {
        let problems = object
            .get("problems")
            .items()
            .filter_map(|it| it.get("message").as_str());
        FailedCheck {
            address: redactor
                .address(
                    object
                        .get("address")
                        .get("to_display")
                        .as_str()
                        .unwrap_or_default(),
                )
                .0,
            messages: problems
                .map(|it| redactor.search().thorough().hide(it).0)
                .collect(),
        }
    };
    let objects = plan
        .field("checks")
        .items()
        .filter(has_failed)
        .flat_map(|check| {
            let instances: Vec<Value<'_>> =
                check.get("instances").items().filter(has_failed).collect();
            if instances.is_empty() {
                vec![check]
            } else {
                instances
            }
        });
    objects.map(failed).collect()
}
