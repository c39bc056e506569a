//! Sends the service's log to standard error.

use tracing_subscriber::EnvFilter;

use super::SettingError;

pub fn start(filter: &str, json: bool) -> Result<(), SettingError> {
    let filter = EnvFilter::try_new(filter).map_err(|error| SettingError::new("LOG", error))?;
    let logs = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(anstream::stderr);
    match json {
        true => logs.json().flatten_event(true).with_span_list(false).init(),
        false => logs.init(),
    }
    Ok(())
}
