//! `planward completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use super::outcome::{Exit, Outcome, print};

pub fn run(shell: Shell) -> Outcome {
    // The generator panics when it cannot write, as into a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "planward", &mut script);
    print(&String::from_utf8(script)?)?;
    Ok(Exit::Fine)
}
