//! Where a command gets its plan, its settings and its evidence.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::checks::{Evidence, Sources};
use crate::cli::outcome::{Failure, tell};
use crate::cli::settings;
use crate::config::Config;
use crate::names::StackName;
use crate::plan::{Plan, PlanError};
use crate::render::inert;
use crate::review::{Document, DocumentError, Review};
use crate::size::Size;
use crate::source::{Files, git, is_terraform_file};

const ZIP: &[u8] = b"PK\x03\x04";

#[derive(Clone, clap::Args)]
pub struct Input {
    /// The name of the state that the plan is for [default: default]
    #[arg(long, value_name = "NAME")]
    pub stack: Option<StackName>,
    /// The settings [default: the repository's .github/planward.yml, if it has one]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// The largest plan to read, such as 500MiB or 2GiB
    #[arg(
        long,
        value_name = "SIZE",
        env = "PLANWARD_MAX_PLAN_SIZE",
        default_value = "1GiB"
    )]
    pub max_plan_size: Size,
    /// The program for a binary plan file: terraform, tofu, terragrunt, or a path [default: the
    /// one that made the plan]
    #[arg(long, value_name = "PROGRAM", env = "PLANWARD_TOOL")]
    pub tool: Option<String>,
    #[command(flatten)]
    pub sources: Sources,
}

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("cannot read {}: {cause}\nhelp: check the path; it is taken from the working directory", inert(&path.to_string_lossy()))]
    Io { path: PathBuf, cause: io::Error },
    #[error(
        "the input is larger than {0} bytes\nhelp: raise `--max-plan-size`, or split the stack"
    )]
    TooLarge(u64),
    #[error(
        "a binary plan file needs `{0}`, which cannot be run: {1}\nhelp: install it, name another with `--tool`, or pass the output of `show -json`"
    )]
    NoTool(String, io::Error),
    #[error(
        "`{0} show -json` failed on the plan file\nhelp: run it in the directory that the plan was made in (`--dir`), after `{0} init`, with the release that made the plan"
    )]
    ToolFailed(String),
    #[error(transparent)]
    Document(#[from] DocumentError),
}

impl Input {
    /// The settings in the working tree.
    pub fn local_config(&self) -> Result<Config, Failure> {
        let dir = self.dir().canonicalize().unwrap_or_default();
        settings::read(
            &git::repository_root(&dir).unwrap_or_default(),
            self.config.as_deref(),
        )
    }

    /// Reads a plan or a review from a file or `-`, and converts a binary plan file.
    pub fn read(&self, path: &Path) -> Result<Document, ReadError> {
        let bytes = self.bytes(path)?;
        let is_binary = bytes.starts_with(ZIP) && memchr::memmem::find(&bytes, b"tfplan").is_some();
        let json = match (is_binary, path == Path::new("-")) {
            (true, false) => self.show(path)?,
            (true, true) => {
                let io = |cause| ReadError::Io {
                    path: path.into(),
                    cause,
                };
                let file = tempfile::NamedTempFile::new().map_err(io)?;
                std::fs::write(&file, bytes).map_err(io)?;
                self.show(file.path())?
            }
            (false, _) => bytes,
        };
        match Document::parse(json) {
            // With its encryption settings at hand, OpenTofu reads its own file.
            Err(DocumentError::Plan(PlanError::Encrypted)) if self.named_tool().is_some() => {
                Ok(Document::parse(self.show(path)?)?)
            }
            document => Ok(document?),
        }
    }

    pub fn read_plan(&self, path: &Path) -> Result<Plan, ReadError> {
        match self.read(path)? {
            Document::Plan(plan) => Ok(plan),
            Document::Review(_) => Err(DocumentError::from(PlanError::Review).into()),
        }
    }

    pub fn read_review(&self, path: &Path) -> Result<Review, ReadError> {
        Ok(Review::parse(&self.bytes(path)?).map_err(DocumentError::from)?)
    }

    /// The program that reads and applies a binary plan file: `--tool`, or else the one that made it.
    pub fn tool_for(&self, plan_file: &Path) -> String {
        let is_installed = |name: &&str| {
            let path = std::env::var_os("PATH").unwrap_or_default();
            std::env::split_paths(&path).any(|dir| {
                dir.join(name)
                    .with_extension(std::env::consts::EXE_EXTENSION)
                    .is_file()
            })
        };
        let tools = if is_from_opentofu(plan_file) {
            ["tofu", "terraform"]
        } else {
            ["terraform", "tofu"]
        };
        self.named_tool()
            .unwrap_or_else(|| tools.into_iter().find(is_installed).unwrap_or(tools[0]))
            .into()
    }

    /// The source and the SARIF files, and no policies: the caller adds those that it trusts.
    pub fn evidence(&self, config: &Config) -> Result<Evidence, Failure> {
        let mut sources = self.sources.clone();
        // With no `--dir`, a stack's directory is the one that the settings give it. Failing that,
        // discovery names a stack by its directory.
        if sources.dir.is_none() {
            let is_in_a_stack = || {
                Files::on_disk(Path::new("."))
                    .names("")
                    .iter()
                    .any(|it| is_terraform_file(it) || it == "terragrunt.hcl")
            };
            let stack = self.stack.as_ref().and_then(|name| {
                let given = config.stacks.get(name).and_then(|it| it.directory());
                given.or_else(|| (!is_in_a_stack()).then_some(name.as_str()))
            });
            let root = || git::repository_root(&Path::new(".").canonicalize().ok()?);
            sources.dir = stack
                .and_then(|dir| Some(root()?.join(dir)))
                .filter(|dir| dir.is_dir());
        }
        let evidence = sources.load()?;
        evidence
            .warnings()
            .iter()
            .for_each(|it| tell(format_args!("warning: {it}")));
        Ok(evidence)
    }

    fn named_tool(&self) -> Option<&str> {
        self.tool.as_deref().filter(|it| !it.is_empty())
    }

    fn dir(&self) -> &Path {
        self.sources.dir.as_deref().unwrap_or(Path::new("."))
    }

    fn bytes(&self, path: &Path) -> Result<Vec<u8>, ReadError> {
        let io = |cause| ReadError::Io {
            path: path.into(),
            cause,
        };
        if path == Path::new("-") {
            return self.read_within_limit(io::stdin().lock(), 0).map_err(io)?;
        }
        let file = File::open(path).map_err(io)?;
        match file.metadata().map_err(io)?.len() {
            len if len > self.max_plan_size.0 => Err(ReadError::TooLarge(self.max_plan_size.0)),
            len => self.read_within_limit(file, len).map_err(io)?,
        }
    }

    fn read_within_limit(
        &self,
        from: impl Read,
        expected: u64,
    ) -> io::Result<Result<Vec<u8>, ReadError>> {
        let mut bytes = Vec::with_capacity(usize::try_from(expected).unwrap_or(0));
        from.take(self.max_plan_size.0.saturating_add(1))
            .read_to_end(&mut bytes)?;
        Ok(if bytes.len() as u64 > self.max_plan_size.0 {
            Err(ReadError::TooLarge(self.max_plan_size.0))
        } else {
            Ok(bytes)
        })
    }

    /// Runs `show -json` where the providers are: in `--dir`, here, or beside the plan file.
    fn show(&self, plan_file: &Path) -> Result<Vec<u8>, ReadError> {
        let io = |cause| ReadError::Io {
            path: plan_file.into(),
            cause,
        };
        let tool = self.tool_for(plan_file);
        let absolute = std::path::absolute(plan_file).map_err(io)?;
        let is_initialised = |dir: &&Path| dir.join(".terraform").is_dir();
        let beside = absolute
            .parent()
            .filter(is_initialised)
            .filter(|_| self.sources.dir.is_none() && !is_initialised(&self.dir()));
        let mut command = Command::new(&tool);
        command
            .args(["show", "-json"])
            .arg(&absolute)
            .current_dir(beside.unwrap_or(self.dir()));
        let mut child = command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|cause| ReadError::NoTool(tool.clone(), cause))?;
        // The pipe closes with the read, which ends a tool that has more to write.
        let json = child
            .stdout
            .take()
            .map_or(Ok(Ok(Vec::new())), |out| self.read_within_limit(out, 0));
        let status = child.wait().map_err(io)?;
        let json = json.map_err(io)??;
        if status.success() {
            Ok(json)
        } else {
            Err(ReadError::ToolFailed(tool))
        }
    }
}

/// No field names the tool, but each has its own registry in the plan's lock file and state.
fn is_from_opentofu(plan_file: &Path) -> bool {
    let Some(mut archive) = File::open(plan_file)
        .ok()
        .and_then(|file| zip::ZipArchive::new(file).ok())
    else {
        return true;
    };
    let mut start_of = |name| {
        let mut start = String::new();
        let _ = archive
            .by_name(name)
            .map(|member| member.take(4096).read_to_string(&mut start));
        start
    };
    let lock = start_of(".terraform.lock.hcl");
    lock.contains("tofu init") || lock.contains("registry.opentofu.org")
}

/// The values that `PLANWARD_REDACT` names, one a line.
pub fn secrets_from_env() -> Vec<String> {
    let lines = std::env::var_os("PLANWARD_REDACT").unwrap_or_default();
    lines
        .to_string_lossy()
        .lines()
        .filter(|it| !it.trim().is_empty())
        .map(String::from)
        .collect()
}
