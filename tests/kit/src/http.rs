//! A blocking HTTP client that reaches loopback only and follows no redirect.

use std::sync::{LazyLock, mpsc};
use std::time::Duration;

use bytes::Bytes;
use reqwest::header::HeaderMap;
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};
use url::Url;

/// Runs every fake in the process, so that tests need no runtime of their own.
pub(crate) static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_multi_thread()
        .worker_threads(2)
        .enable_all()
        .build()
        .unwrap()
});

static CLIENT: LazyLock<reqwest::Client> = LazyLock::new(|| {
    reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .redirect(reqwest::redirect::Policy::none())
        .pool_max_idle_per_host(0)
        .user_agent("planward-testkit")
        .build()
        .unwrap()
});

pub fn get(url: impl AsRef<str>) -> Request {
    request("GET", url)
}

pub fn post(url: impl AsRef<str>) -> Request {
    request("POST", url)
}

pub fn request(method: &str, url: impl AsRef<str>) -> Request {
    let url = url.as_ref();
    assert!(is_loopback(url), "tests reach loopback only, not {url}");
    Request(CLIENT.request(method.parse().unwrap(), url)).timeout(Duration::from_secs(60))
}

pub(crate) fn is_loopback(url: &str) -> bool {
    Url::parse(url)
        .is_ok_and(|url| matches!(url.host_str(), Some("127.0.0.1" | "[::1]" | "localhost")))
}

#[must_use]
pub struct Request(reqwest::RequestBuilder);

impl Request {
    pub fn header(self, name: &str, value: &str) -> Self {
        Self(self.0.header(name, value))
    }

    pub fn bearer(self, token: &str) -> Self {
        Self(self.0.bearer_auth(token))
    }

    pub fn json(self, body: &Value) -> Self {
        Self(self.0.json(body))
    }

    pub fn form(self, fields: &[(&str, &str)]) -> Self {
        Self(self.0.form(fields))
    }

    pub fn body(self, body: impl Into<Bytes>) -> Self {
        Self(self.0.body(body.into()))
    }

    pub fn timeout(self, limit: Duration) -> Self {
        Self(self.0.timeout(limit))
    }

    #[track_caller]
    pub fn send(self) -> Response {
        self.try_send().expect("no reply")
    }

    pub fn try_send(self) -> reqwest::Result<Response> {
        // A channel, since `block_on` panics when the test itself is async.
        let (sender, receiver) = mpsc::channel();
        RUNTIME.spawn(async move { sender.send(self.fetch().await).is_ok() });
        receiver.recv().unwrap()
    }

    pub(crate) async fn fetch(self) -> reqwest::Result<Response> {
        let response = self.0.send().await?;
        Ok(Response {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            body: response.bytes().await?,
        })
    }
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }
}
