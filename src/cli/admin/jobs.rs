//! `planward jobs`.

use crate::cli::outcome::{Exit, Outcome, print};
use crate::render::inert;
use crate::server::Database;

#[derive(clap::Args)]
pub struct Args {
    /// Try them all again now
    #[arg(long)]
    retry: bool,
    #[command(flatten)]
    database: Database,
}

pub async fn run(args: Args) -> Outcome {
    let store = args.database.open_existing().await?;
    let jobs = store.jobs_set_aside().await?;
    for (task, error) in &jobs {
        let lines = error.iter().flat_map(|error| error.lines());
        print(&lines.fold(format!("{}\n", inert(task)), |text, line| {
            text + "    " + &inert(line) + "\n"
        }))?;
    }
    match args.retry {
        true => print(&format!("Queued again: {}\n", store.revive_jobs().await?))?,
        false => print(&format!("Set aside: {}\n", jobs.len()))?,
    }
    store.close().await;
    Ok(Exit::Fine)
}
