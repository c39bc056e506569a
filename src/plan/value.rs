//! A view of one JSON value in a plan. It has no `Debug`, `Display` or `Serialize`: it may be secret.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use super::json::{Json, Node, tag};

static NOTHING: Json = Json::empty();

/// What sort of value it is. `Absent` is what asking for a missing member gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Absent,
    Null,
    Bool,
    Number,
    String,
    Array,
    Object,
}

/// A JSON value, or the lack of one, so that lookups chain: `value.get("tags").get("Name")`.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    json: &'a Json,
    node: Node,
}

/// One step into a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

impl Json {
    pub fn root(&self) -> Value<'_> {
        Value::new(self, self.root)
    }
}

impl<'a> Value<'a> {
    fn new(json: &'a Json, node: Node) -> Self {
        Self { json, node }
    }

    pub fn absent() -> Self {
        Self::new(&NOTHING, Node::ABSENT)
    }

    pub fn kind(self) -> Kind {
        match self.node.tag() {
            tag::NULL => Kind::Null,
            tag::BOOL => Kind::Bool,
            tag::NUMBER => Kind::Number,
            tag::STRING | tag::UNESCAPED => Kind::String,
            tag::ARRAY => Kind::Array,
            tag::OBJECT => Kind::Object,
            _ => Kind::Absent,
        }
    }

    /// A number that only equal values of the same plan share, for remembering work done on one.
    pub(crate) fn place(self) -> u64 {
        self.node.bits()
    }

    pub fn is_absent(self) -> bool {
        self.node.tag() == tag::ABSENT
    }

    /// Whether it is `null` or absent.
    pub fn is_null(self) -> bool {
        self.node.tag() <= tag::NULL
    }

    /// Whether it is absent, `null`, `""`, `[]` or `{}`.
    pub fn is_empty(self) -> bool {
        self.is_null() || self.node.range().is_empty()
    }

    /// Whether it is empty, `false` or zero: what a provider writes for "not set".
    pub fn is_blank(self) -> bool {
        self.is_empty()
            || (self.kind() != Kind::String && matches!(self.as_text(), Some("false" | "0")))
    }

    pub fn is_true(self) -> bool {
        self.as_bool() == Some(true)
    }

    pub fn is_container(self) -> bool {
        self.node.tag() >= tag::ARRAY
    }

    pub fn as_bool(self) -> Option<bool> {
        (self.node.tag() == tag::BOOL).then(|| self.node.range().len() == "true".len())
    }

    #[inline]
    pub fn as_str(self) -> Option<&'a str> {
        match self.node.tag() {
            tag::STRING => Some(&self.json.text[self.node.range()]),
            tag::UNESCAPED => Some(&self.json.unescaped[self.node.range()]),
            _ => None,
        }
    }

    /// A string's text, or a number or boolean as it is written.
    #[inline]
    pub fn as_text(self) -> Option<&'a str> {
        match self.node.tag() {
            tag::BOOL | tag::NUMBER => Some(&self.json.text[self.node.range()]),
            _ => self.as_str(),
        }
    }

    /// A whole number, also when a provider keeps it in a string.
    pub fn as_i64(self) -> Option<i64> {
        self.as_text()?.parse().ok()
    }

    /// A number, exactly, in one spelling for each value: `1.50`, `15e-1` and `1.5` are all `15e-1`.
    pub fn as_canonical_number(self) -> Option<Cow<'a, str>> {
        let written = self.as_text().filter(|_| self.kind() == Kind::Number)?;
        if !written.ends_with('0') && !written.contains(['.', 'e', 'E']) {
            return Some(written.into());
        }
        let (mantissa, exponent) = written.split_once(['e', 'E']).unwrap_or((written, "0"));
        let Ok(exponent) = exponent.parse::<i32>() else {
            return Some(written.into());
        };
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let sign = if whole.starts_with('-') { "-" } else { "" };
        let padded = [whole.trim_start_matches('-'), fraction].concat();
        let padded = padded.trim_start_matches('0');
        let digits = padded.trim_end_matches('0');
        let zeros = (padded.len() - digits.len()) as i64;
        Some(match i64::from(exponent) + zeros - fraction.len() as i64 {
            _ if digits.is_empty() => "0".into(),
            0 => format!("{sign}{digits}").into(),
            exponent => format!("{sign}{digits}e{exponent}").into(),
        })
    }

    fn children(self, container: u32) -> &'a [Node] {
        if self.node.tag() == container {
            &self.json.nodes[self.node.range()]
        } else {
            &[]
        }
    }

    /// The text of a key, or of a value that has no parts.
    #[inline]
    fn bytes_of(self, leaf: Node) -> &'a [u8] {
        match leaf.tag() {
            tag::UNESCAPED => &self.json.unescaped.as_bytes()[leaf.range()],
            _ => &self.json.text.as_bytes()[leaf.range()],
        }
    }

    /// An object's member. Inlined, a literal key is compared without a call.
    #[inline]
    pub fn get(self, key: &str) -> Self {
        let (members, _) = self.children(tag::OBJECT).as_chunks::<2>();
        let key = key.as_bytes();
        // Most objects are small, and comparing lengths rules out most of their keys.
        let found = if members.len() <= 96 {
            members.iter().position(|[it, _]| {
                let it = (it.range().len() == key.len()).then(|| self.bytes_of(*it));
                it.is_some_and(|it| it.last() == key.last() && it == key)
            })
        } else {
            members
                .binary_search_by(|[it, _]| self.bytes_of(*it).cmp(key))
                .ok()
        };
        Self::new(self.json, found.map_or(Node::ABSENT, |at| members[at][1]))
    }

    /// An array's element.
    pub fn at(self, index: usize) -> Self {
        let found = self.children(tag::ARRAY).get(index);
        Self::new(self.json, found.copied().unwrap_or(Node::ABSENT))
    }

    pub fn step(self, step: Step<'_>) -> Self {
        match step {
            Step::Key(key) => self.get(key),
            Step::Index(index) => self.at(index),
        }
    }

    /// An array's elements. Anything else has none.
    pub fn items(self) -> impl ExactSizeIterator<Item = Self> + DoubleEndedIterator + Clone {
        let nodes = self.children(tag::ARRAY).iter();
        nodes.map(move |node| Self::new(self.json, *node))
    }

    /// An object's members, sorted by key. Anything else has none.
    pub fn members(self) -> impl ExactSizeIterator<Item = (&'a str, Self)> + Clone {
        let (members, _) = self.children(tag::OBJECT).as_chunks::<2>();
        members.iter().map(move |[key, value]| {
            let key = Self::new(self.json, *key).as_str().unwrap_or_default();
            (key, Self::new(self.json, *value))
        })
    }

    /// The strings in an array.
    pub fn strings(self) -> impl Iterator<Item = &'a str> + Clone {
        self.items().filter_map(Self::as_str)
    }

    /// An object's members or an array's elements.
    pub fn entries(self) -> impl Iterator<Item = (Step<'a>, Self)> {
        let members = self.members().map(|(key, value)| (Step::Key(key), value));
        let items = self.items().enumerate();
        members.chain(items.map(|(index, value)| (Step::Index(index), value)))
    }

    /// The members of two objects side by side, sorted by key.
    pub fn paired_with(self, other: Self) -> impl Iterator<Item = (&'a str, Self, Self)> {
        let (mut left, mut right) = (self.members().peekable(), other.members().peekable());
        std::iter::from_fn(move || {
            let order = match (left.peek(), right.peek()) {
                (Some((a, _)), Some((b, _))) => a.cmp(b),
                (Some(_), None) => Ordering::Less,
                (None, _) => Ordering::Greater,
            };
            let (a, b) = (
                left.next_if(|_| order.is_le()),
                right.next_if(|_| order.is_ge()),
            );
            let value = |it: Option<(&str, Self)>| it.map_or(Self::absent(), |(_, value)| value);
            Some((a.or(b)?.0, value(a), value(b)))
        })
    }

    /// For a mask: the mask of a part. `true` covers everything below it.
    pub fn mask(self, step: Step<'_>) -> Self {
        if self.is_true() {
            self
        } else {
            self.step(step)
        }
    }

    /// For a mask: whether it marks anything.
    pub fn marks_any(self) -> bool {
        match self.node.tag() {
            tag::ARRAY | tag::OBJECT => {
                let mut children = self.json.nodes[self.node.range()].iter();
                children.any(|node| Self::new(self.json, *node).marks_any())
            }
            _ => self.is_true(),
        }
    }
}

/// Equal in meaning: the order of keys and the spelling of numbers do not matter.
impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        let kind = self.kind();
        kind == other.kind()
            && match kind {
                Kind::Array | Kind::Object => {
                    let ours = &self.json.nodes[self.node.range()];
                    let theirs = &other.json.nodes[other.node.range()];
                    let same = |(a, b): (&Node, &Node)| {
                        Value::new(self.json, *a) == Value::new(other.json, *b)
                    };
                    ours.len() == theirs.len() && ours.iter().zip(theirs).all(same)
                }
                _ if self.bytes_of(self.node) == other.bytes_of(other.node) => true,
                Kind::Number => self.as_canonical_number() == other.as_canonical_number(),
                _ => false,
            }
    }
}

impl Eq for Value<'_> {}

impl Hash for Value<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.kind() {
            Kind::Array | Kind::Object => {
                let children = self.json.nodes[self.node.range()].iter();
                children.for_each(|node| Self::new(self.json, *node).hash(state));
            }
            Kind::Number => self.as_canonical_number().hash(state),
            _ => self.as_text().hash(state),
        }
    }
}

/// A path as the settings write it: `environment.0.variables`.
pub fn dotted(path: &[Step<'_>]) -> String {
    let steps = path.iter().map(|step| match step {
        Step::Key(key) => Cow::from(*key),
        Step::Index(index) => index.to_string().into(),
    });
    steps.collect::<Vec<_>>().join(".")
}
