//! `planward health`, for an image that has no other program to ask with.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use crate::cli::outcome::{Exit, Failure, Outcome};
use crate::server::DEFAULT_LISTEN;

#[derive(clap::Args)]
pub struct Args {
    /// The address that the service listens on
    #[arg(long, env = "PLANWARD_LISTEN", value_name = "ADDRESS", default_value = DEFAULT_LISTEN)]
    listen: String,
}

pub async fn run(args: Args) -> Outcome {
    let address = match args.listen.trim() {
        "" => DEFAULT_LISTEN.to_owned(),
        given => given
            .parse()
            .map_or(given.into(), |address| reachable(address).to_string()),
    };
    let client = reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .build()?;
    let request = client
        .get(format!("http://{address}/healthz"))
        .timeout(Duration::from_secs(5));
    match request
        .send()
        .await
        .and_then(|reply| reply.error_for_status())
    {
        Ok(_) => Ok(Exit::Fine),
        Err(_) => Err(Failure::new(
            format_args!("the service does not answer at {address}"),
            "see its log, and check PLANWARD_LISTEN",
        )),
    }
}

/// A service that listens on every address is asked on loopback.
fn reachable(mut address: SocketAddr) -> SocketAddr {
    match address {
        _ if !address.ip().is_unspecified() => {}
        SocketAddr::V4(_) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        SocketAddr::V6(_) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
    }
    address
}
