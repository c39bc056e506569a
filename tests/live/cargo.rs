//! Cargo, for the tests that build the binary as its users do.

use std::path::Path;
use std::process::Command;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// It shares the tests' own build of the dependencies. Its results go to `output`, so that they
/// never replace a binary that another test is using.
pub fn cargo(output: &Path, args: &[&str]) -> Command {
    let shared = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let mut command = Command::new(env!("CARGO"));
    command.args(args).current_dir(ROOT);
    command.env("CARGO_TARGET_DIR", output);
    command.env("CARGO_BUILD_BUILD_DIR", shared);
    command
}
