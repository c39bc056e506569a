//! `planward doctor`.

use std::env;
use std::path::Path;
use std::time::Duration;

use crate::cli::outcome::{Exit, Failure, Outcome, print};
use crate::doctor::{self, Deployment, Report};
use crate::github::{App, Connection, Repo};
use crate::names::RepoName;
use crate::server::{self, Credentials, SettingError};
use crate::source::git;

const TIMEOUT: Duration = Duration::from_secs(15);

#[derive(clap::Args)]
pub struct Args {
    /// The repository to examine [default: this clone's origin]
    #[arg(long, value_name = "OWNER/NAME")]
    repo: Option<RepoName>,
    /// A service to try, when its App's credentials are not at hand
    #[arg(long, env = "PLANWARD_SERVER", value_name = "URL")]
    server: Option<String>,
    #[command(
        flatten,
        next_help_heading = "The service's own settings, to examine its App"
    )]
    service: server::Flags,
}

pub async fn run(args: Args) -> Outcome {
    let root = git::repository_root(&env::current_dir()?);
    let repo = args.repo.clone().or_else(|| origin(root.as_deref()?));
    let mut report = Report::default();
    if let Some(root) = &root {
        doctor::examine_local_settings(&mut report, root);
    }
    let examined = match args.service.app.read()? {
        Some(credentials) => as_app(&mut report, &args, &credentials, repo).await,
        None => with_token(&mut report, &args, repo).await,
    };
    print(&report.to_string())?;
    examined?;
    match report.faults() {
        0 => Ok(Exit::Fine),
        faults => Err(Failure::new(
            format_args!("faults found: {faults}"),
            "mend them, and run this again",
        )),
    }
}

async fn as_app(
    report: &mut Report,
    args: &Args,
    credentials: &Credentials,
    repo: Option<RepoName>,
) -> Result<(), Failure> {
    let settings = args.service.read()?.for_app(credentials);
    let connection = Connection::new(settings.github_api_url.clone(), TIMEOUT, Duration::ZERO)?;
    let app = App::new(
        &connection,
        credentials.id,
        credentials.private_key.as_bytes(),
    );
    let app = app.map_err(|error| SettingError::new("PRIVATE_KEY_FILE", error))?;
    let deployment = Deployment {
        app: &app,
        settings: &settings,
    };
    doctor::examine_service(report, &connection, &settings.public_url).await;
    if !deployment.examine_app(report).await {
        return Ok(());
    }
    let Some(name) = repo else {
        report.note(
            "no repository was examined",
            "name one with `--repo OWNER/NAME`",
        );
        return Ok(());
    };
    if let Some(repo) = deployment.examine_installation(report, &name).await {
        doctor::examine_repository(report, &repo, Some(credentials.id)).await;
    }
    Ok(())
}

async fn with_token(
    report: &mut Report,
    args: &Args,
    repo: Option<RepoName>,
) -> Result<(), Failure> {
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
    let api = args
        .service
        .github_api_url(variable("GITHUB_API_URL").as_deref())?;
    let connection = Connection::new(api, TIMEOUT, Duration::ZERO)?;
    if let Some(url) = args.server.as_deref().filter(|url| !url.is_empty()) {
        doctor::examine_service(report, &connection, url.trim_end_matches('/')).await;
        report.note(
            "the App and its webhook were not examined",
            "run `planward doctor` where the service runs, with its settings",
        );
    }
    let name = repo.ok_or_else(|| {
        Failure::new(
            "there is no repository and no App to examine",
            "give `--repo OWNER/NAME`, or run this with the service's settings once /setup is done",
        )
    })?;
    let token = variable("GITHUB_TOKEN").or_else(|| variable("GH_TOKEN")).ok_or_else(|| {
        Failure::new(
            "there is no token for GitHub",
            "set GITHUB_TOKEN to one that can read the repository, such as `gh auth token` prints",
        )
    })?;
    let client = connection.with_token(&token)?;
    doctor::examine_repository(report, &Repo { client, name }, None).await;
    Ok(())
}

/// The last two parts of `https://host/owner/name.git` or `git@host:owner/name.git`.
fn origin(root: &Path) -> Option<RepoName> {
    let url = git::origin(root)?;
    let mut parts = url
        .trim_end_matches('/')
        .trim_end_matches(".git")
        .rsplit(['/', ':']);
    let (name, owner) = (parts.next()?, parts.next()?);
    format!("{owner}/{name}").parse().ok()
}
