//! A repository's files, as they are on disk or as they were in a commit.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{Unreadable, git, paths};
use crate::names::Sha;

/// A source file larger than this is refused.
const MAX_BYTES: u64 = 32 * 1024 * 1024;

/// Directories that hold downloaded or generated copies of source.
const CACHES: [&str; 5] = [
    ".git",
    ".terraform",
    ".terragrunt-cache",
    ".venv",
    "node_modules",
];

pub enum Files {
    Disk(PathBuf),
    Commit {
        /// Files by directory, then by name.
        dirs: BTreeMap<String, BTreeMap<String, git::Entry>>,
        objects: RefCell<git::Objects>,
    },
}

impl Files {
    pub fn on_disk(root: &Path) -> Self {
        Self::Disk(root.canonicalize().unwrap_or_else(|_| root.to_owned()))
    }

    pub fn in_commit(root: &Path, commit: &Sha) -> Option<Self> {
        let mut dirs: BTreeMap<String, BTreeMap<_, _>> = BTreeMap::new();
        for (path, entry) in git::entries(root, commit)? {
            let (dir, name) = paths::split(&path);
            dirs.entry(dir.into())
                .or_default()
                .insert(name.into(), entry);
        }
        let objects = git::Objects::open(root)?.into();
        Some(Self::Commit { dirs, objects })
    }

    /// Every file at or under `top`, outside caches and other repositories' checkouts.
    pub fn all(&self, top: &str) -> Vec<String> {
        match self {
            Self::Disk(root) => {
                let is_foreign = |dir: &walkdir::DirEntry| {
                    CACHES.iter().any(|cache| dir.file_name() == *cache)
                        || dir.path().join(".git").exists()
                };
                let walk = WalkDir::new(root.join(top)).sort_by_file_name().into_iter();
                walk.filter_entry(|it| {
                    it.depth() == 0 || !(it.file_type().is_dir() && is_foreign(it))
                })
                .flatten()
                .filter(|entry| !entry.file_type().is_dir())
                .filter_map(|entry| paths::from_root(root, entry.path()))
                .collect()
            }
            Self::Commit { dirs, .. } => dirs
                .iter()
                .filter(|(dir, _)| !dir.split('/').any(|part| CACHES.contains(&part)))
                .flat_map(|(dir, names)| names.keys().map(|name| paths::child(dir, name)))
                .filter(|path| path == top || paths::parents(path).any(|dir| dir == top))
                .collect(),
        }
    }

    /// The names of the files in `dir`, in order.
    pub fn names(&self, dir: &str) -> Vec<String> {
        match self {
            Self::Disk(root) => {
                let entries = fs::read_dir(root.join(dir)).into_iter().flatten().flatten();
                let files = entries.filter(|it| it.file_type().is_ok_and(|kind| !kind.is_dir()));
                let mut names: Vec<_> = files
                    .filter_map(|it| it.file_name().into_string().ok())
                    .collect();
                names.sort();
                names
            }
            Self::Commit { dirs, .. } => dirs
                .get(dir)
                .into_iter()
                .flat_map(|it| it.keys().cloned())
                .collect(),
        }
    }

    pub fn exists(&self, path: &str) -> bool {
        match self {
            Self::Disk(root) => root.join(path).exists(),
            Self::Commit { dirs, .. } => entry(dirs, path).is_some() || dirs.contains_key(path),
        }
    }

    /// Where `path` leads, if it is a symbolic link into the repository.
    pub fn link_target(&self, path: &str) -> Option<String> {
        match self {
            Self::Disk(root) => {
                let link = Some(root.join(path)).filter(|it| it.is_symlink())?;
                paths::from_root(root, &link.canonicalize().ok()?)
            }
            Self::Commit { dirs, objects } => {
                let link = entry(dirs, path).filter(|it| it.is_link)?;
                let target = objects.borrow_mut().read(link, MAX_BYTES)?;
                paths::join(paths::split(path).0, str::from_utf8(&target).ok()?)
            }
        }
    }

    /// A file's text, with `\n` ending its lines. Bytes that are not UTF-8 are replaced, since
    /// Terraform allows them in a comment.
    pub fn read(&self, path: &str) -> Result<String, Unreadable> {
        let fault = |problem| Unreadable {
            path: path.into(),
            line: None,
            problem,
        };
        let bytes = self
            .bytes(path)
            .ok_or_else(|| fault("the file cannot be opened"))?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(fault("the file is larger than 32 MiB"));
        }
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        Ok(text.replace("\r\n", "\n"))
    }

    fn bytes(&self, path: &str) -> Option<Vec<u8>> {
        match self {
            Self::Disk(root) => {
                let path = Some(root.join(path)).filter(|it| it.is_file())?;
                let mut bytes = Vec::new();
                File::open(path)
                    .ok()?
                    .take(MAX_BYTES + 1)
                    .read_to_end(&mut bytes)
                    .ok()?;
                Some(bytes)
            }
            Self::Commit { dirs, objects } => {
                let target = self.link_target(path);
                let entry = entry(dirs, target.as_deref().unwrap_or(path))?;
                objects.borrow_mut().read(entry, MAX_BYTES + 1)
            }
        }
    }
}

fn entry<'a>(
    dirs: &'a BTreeMap<String, BTreeMap<String, git::Entry>>,
    path: &str,
) -> Option<&'a git::Entry> {
    let (dir, name) = paths::split(path);
    dirs.get(dir)?.get(name)
}
