//! Reads the settings in the working tree.

use std::io::ErrorKind;
use std::path::Path;

use super::outcome::Failure;
use crate::config::{self, Config};
use crate::render::inert;

/// The file that `--config` has `given`, or else the repository's own, which may be missing.
pub fn read(root: &Path, given: Option<&Path>) -> Result<Config, Failure> {
    let path = given.map_or_else(|| root.join(config::PATH), Path::to_owned);
    match std::fs::read(&path) {
        Ok(bytes) => Config::parse(&bytes).map_err(|error| {
            let cause = match given {
                Some(given) => {
                    error
                        .to_string()
                        .replacen(config::PATH, &given.to_string_lossy(), 1)
                }
                None => error.to_string(),
            };
            Failure::new(
                inert(&cause),
                "mend the file; docs/settings.md lists every key",
            )
        }),
        Err(error) if given.is_none() && error.kind() == ErrorKind::NotFound => {
            Ok(Config::default())
        }
        Err(error) => Err(Failure::new(
            format_args!("cannot read {}: {error}", inert(&path.to_string_lossy())),
            "give `--config` the path of a settings file",
        )),
    }
}
