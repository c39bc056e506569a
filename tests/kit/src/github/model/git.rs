//! A small git: commits, flat trees and blobs. Merges go file by file and never conflict.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};

/// The committer of whatever GitHub commits itself.
pub const WEB_FLOW: &str = "web-flow";
pub const NO_COMMIT: &str = "0000000000000000000000000000000000000000";

/// Blob ids by full path.
pub type Tree = BTreeMap<String, String>;

/// What one commit does. An array of `(path, text)` converts into one.
#[derive(Clone, Default)]
pub struct Change {
    files: BTreeMap<String, Option<Vec<u8>>>,
    message: Option<String>,
    author: Option<String>,
}

impl Change {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn write(mut self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.files
            .insert(path.to_owned(), Some(content.as_ref().to_vec()));
        self
    }

    pub fn remove(mut self, path: &str) -> Self {
        self.files.insert(path.to_owned(), None);
        self
    }

    pub fn message(mut self, message: &str) -> Self {
        self.message = Some(message.to_owned());
        self
    }

    /// Names someone other than the pusher as author and committer, as git lets anyone do.
    pub fn in_the_name_of(mut self, login: &str) -> Self {
        self.author = Some(login.to_owned());
        self
    }
}

impl<const N: usize> From<[(&str, &str); N]> for Change {
    fn from(files: [(&str, &str); N]) -> Self {
        files
            .iter()
            .fold(Self::new(), |change, (path, text)| change.write(path, text))
    }
}

#[derive(Clone, Default)]
pub struct Commit {
    pub sha: String,
    /// The repository that it and all its forks stem from. They share their commits.
    pub network: u64,
    pub parents: Vec<String>,
    pub tree: Tree,
    pub author: String,
    pub committer: String,
    pub message: String,
    pub authored_at: i64,
    pub committed_at: i64,
    /// Parents come before children in this order.
    pub sequence: usize,
}

pub struct FileDiff {
    pub path: String,
    pub previous_path: Option<String>,
    pub before: Option<String>,
    pub after: Option<String>,
}

#[derive(Default)]
pub struct Git {
    pub commits: HashMap<String, Commit>,
    pub blobs: HashMap<String, Vec<u8>>,
    /// Every tree whose id has been given out.
    pub trees: HashMap<String, Tree>,
}

fn object_id(kind: &str, content: &[u8]) -> String {
    let object = [format!("{kind} {}\0", content.len()).as_bytes(), content].concat();
    hex::encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, &object))
}

pub fn tree_id(tree: &Tree) -> String {
    object_id("tree", format!("{tree:?}").as_bytes())
}

/// What lies under a directory, with paths relative to it.
pub fn subtree(tree: &Tree, directory: &str) -> Tree {
    let prefix = if directory.is_empty() {
        String::new()
    } else {
        format!("{directory}/")
    };
    tree.range(prefix.clone()..)
        .map_while(|(path, blob)| Some((path.strip_prefix(&prefix)?.to_owned(), blob.clone())))
        .collect()
}

impl Git {
    fn store(&mut self, mut commit: Commit) -> String {
        commit.sequence = self.commits.len();
        let sha = object_id("commit", &commit.sequence.to_be_bytes());
        commit.sha.clone_from(&sha);
        self.trees
            .insert(tree_id(&commit.tree), commit.tree.clone());
        self.commits.insert(sha.clone(), commit);
        sha
    }

    pub fn root(&mut self, network: u64, who: &str, now: i64) -> String {
        self.store(Commit {
            network,
            ..Self::draft(who, who, "Initial commit", now)
        })
    }

    /// A commit with no parents or files yet.
    pub fn draft(author: &str, committer: &str, message: &str, now: i64) -> Commit {
        Commit {
            author: author.to_owned(),
            committer: committer.to_owned(),
            message: message.to_owned(),
            authored_at: now,
            committed_at: now,
            ..Commit::default()
        }
    }

    pub fn commit(&mut self, parent: &str, who: &str, change: Change, now: i64) -> String {
        let Commit {
            network, mut tree, ..
        } = self.commits[parent].clone();
        for (path, content) in change.files {
            let Some(content) = content else {
                tree.remove(&path);
                continue;
            };
            let blob = object_id("blob", &content);
            self.blobs.insert(blob.clone(), content);
            tree.insert(path, blob);
        }
        let author = change.author.as_deref().unwrap_or(who);
        let message = change
            .message
            .as_deref()
            .unwrap_or("Change the infrastructure");
        let draft = Self::draft(author, author, message, now);
        self.store(Commit {
            network,
            tree,
            parents: vec![parent.to_owned()],
            ..draft
        })
    }

    pub fn merge(&mut self, onto: &str, other: &str, draft: Commit) -> String {
        let fork = self.merge_base(onto, other);
        self.replay(&[onto, other], &fork, other, draft)
    }

    pub fn squash(&mut self, onto: &str, other: &str, draft: Commit) -> String {
        let fork = self.merge_base(onto, other);
        self.replay(&[onto], &fork, other, draft)
    }

    /// Returns the new tip. Each copy keeps its message, author and author date.
    pub fn rebase(&mut self, onto: &str, head: &str, committer: &str, now: i64) -> String {
        let originals: Vec<Commit> = self.between(onto, head).into_iter().cloned().collect();
        let mut tip = onto.to_owned();
        for original in originals
            .into_iter()
            .filter(|commit| commit.parents.len() == 1)
        {
            let copy = Commit {
                committer: committer.to_owned(),
                committed_at: now,
                ..original.clone()
            };
            tip = self.replay(&[&tip], &original.parents[0], &original.sha, copy);
        }
        tip
    }

    /// Commits the difference between `from` and `to` on top of the first parent.
    fn replay(&mut self, parents: &[&str], from: &str, to: &str, draft: Commit) -> String {
        let Commit {
            network, mut tree, ..
        } = self.commits[parents[0]].clone();
        for file in self.diff(Some(from), to) {
            tree.remove(file.previous_path.as_ref().unwrap_or(&file.path));
            tree.extend(file.after.map(|blob| (file.path, blob)));
        }
        let parents = parents.iter().map(|sha| sha.to_string()).collect();
        self.store(Commit {
            network,
            tree,
            parents,
            ..draft
        })
    }

    /// The commit and all that it descends from.
    pub fn ancestors<'a>(&'a self, sha: &'a str) -> HashSet<&'a str> {
        let (mut seen, mut pending) = (HashSet::new(), vec![sha]);
        while let Some(sha) = pending.pop() {
            if seen.insert(sha) {
                pending.extend(self.commits[sha].parents.iter().map(String::as_str));
            }
        }
        seen
    }

    /// `base..head`, oldest first.
    pub fn between(&self, base: &str, head: &str) -> Vec<&Commit> {
        let only_in_head = &self.ancestors(head) - &self.ancestors(base);
        let mut commits: Vec<_> = only_in_head.iter().map(|sha| &self.commits[*sha]).collect();
        commits.sort_by_key(|commit| commit.sequence);
        commits
    }

    pub fn merge_base(&self, left: &str, right: &str) -> String {
        let common = &self.ancestors(left) & &self.ancestors(right);
        let newest = common
            .into_iter()
            .max_by_key(|sha| self.commits[*sha].sequence);
        newest.expect("the commits are unrelated").to_owned()
    }

    /// `base...head`: what `head` changed since the two parted.
    pub fn diff_since_fork(&self, base: &str, head: &str) -> Vec<FileDiff> {
        self.diff(Some(&self.merge_base(base, head)), head)
    }

    /// A file that went while one with the same content came counts as renamed.
    pub fn diff(&self, from: Option<&str>, to: &str) -> Vec<FileDiff> {
        let empty = Tree::new();
        let before = from.map_or(&empty, |sha| &self.commits[sha].tree);
        let after = &self.commits[to].tree;
        let mut gone: BTreeSet<_> = before
            .keys()
            .filter(|path| !after.contains_key(*path))
            .collect();
        let mut files = Vec::new();
        for (path, blob) in after
            .iter()
            .filter(|(path, blob)| before.get(*path) != Some(blob))
        {
            let is_new = !before.contains_key(path);
            let source = gone
                .iter()
                .copied()
                .find(|old| is_new && before[*old] == *blob);
            if let Some(source) = source {
                gone.remove(source);
            }
            files.push(FileDiff {
                path: path.clone(),
                previous_path: source.cloned(),
                before: before.get(source.unwrap_or(path)).cloned(),
                after: Some(blob.clone()),
            });
        }
        files.extend(gone.into_iter().map(|path| FileDiff {
            path: path.clone(),
            previous_path: None,
            before: Some(before[path].clone()),
            after: None,
        }));
        files.sort_by(|left, right| left.path.cmp(&right.path));
        files
    }
}
