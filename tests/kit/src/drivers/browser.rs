//! Headless Chromium, driven over WebDriver. Elements are named by CSS selectors.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Child;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{eventually, isolated};
use crate::http;

/// The key that WebDriver gives an element's id under.
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";

const FLAGS: [&str; 9] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    // No name but loopback's resolves.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
];

pub struct Browser {
    driver: Child,
    session: String,
    home: TempDir,
}

impl Browser {
    pub const TAB: &str = "\u{e004}";
    pub const ENTER: &str = "\u{e007}";

    /// A browser with an empty profile. Needs `chromedriver` on `PATH`.
    #[track_caller]
    pub fn start() -> Self {
        let home = TempDir::new().unwrap();
        let driver = isolated("chromedriver")
            .arg("--port=0")
            .env("HOME", home.path())
            .env("TMPDIR", home.path())
            .stdout(File::create(home.path().join("log")).unwrap())
            .process_group(0)
            .spawn()
            .expect("cannot run chromedriver");
        let mut browser = Self {
            driver,
            session: String::new(),
            home,
        };
        assert!(
            eventually(|| browser.port().is_some()),
            "chromedriver did not start"
        );
        browser.session = format!("http://127.0.0.1:{}/session", browser.port().unwrap());

        let mut flags = FLAGS.to_vec();
        // Chromium's sandbox does not start as root.
        flags.extend(geteuid().is_root().then_some("--no-sandbox"));
        let wanted = json!({"capabilities": {"alwaysMatch": {
            "goog:chromeOptions": {"args": flags},
            "goog:loggingPrefs": {"browser": "SEVERE"},
            "timeouts": {"implicit": 60_000},
        }}});
        let session = browser.post("", wanted);
        browser.session += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser.resize(1100, 800);
        browser
    }

    fn port(&self) -> Option<u16> {
        let log = fs::read_to_string(self.home.path().join("log")).ok()?;
        let (_, rest) = log.split_once("successfully on port ")?;
        rest.split_once('.')?.0.parse().ok()
    }

    #[track_caller]
    pub fn open(&self, url: &str) {
        assert!(http::is_loopback(url), "tests reach loopback only");
        self.post("/url", json!({ "url": url }));
    }

    pub fn url(&self) -> String {
        string(self.get("/url"))
    }

    /// The visible text of the first element that fits, once there is one.
    #[track_caller]
    pub fn text(&self, selector: &str) -> String {
        string(self.get(&(self.find(selector) + "/text")))
    }

    /// Waits until the page shows this text.
    #[track_caller]
    pub fn sees(&self, text: &str) {
        let script = json!({"script": "return document.body.innerText", "args": []});
        // A script fails while one page gives way to the next.
        let page = || self.call("POST", "/execute/sync", Some(&script));
        let shows = || page().is_ok_and(|page| string(page).contains(text));
        assert!(eventually(shows), "no {text:?} in {:#?}", page());
    }

    #[track_caller]
    pub fn attribute(&self, selector: &str, name: &str) -> Option<String> {
        let value = self.get(&format!("{}/attribute/{name}", self.find(selector)));
        value.as_str().map(str::to_owned)
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.post(&(self.find(selector) + "/click"), json!({}));
    }

    /// Replaces what a field holds.
    #[track_caller]
    pub fn fill(&self, selector: &str, text: &str) {
        let field = self.find(selector);
        self.post(&format!("{field}/clear"), json!({}));
        self.post(&format!("{field}/value"), json!({ "text": text }));
    }

    /// Types wherever the focus is.
    pub fn press(&self, keys: &str) {
        let stroke = |key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key}));
        let actions: Vec<Value> = keys.chars().flat_map(stroke).collect();
        let keyboard = json!({"type": "key", "id": "keyboard", "actions": actions});
        self.post("/actions", json!({ "actions": [keyboard] }));
    }

    /// The value of a JavaScript expression. The page's content security policy does not apply.
    #[track_caller]
    pub fn evaluate(&self, expression: &str) -> Value {
        let script = format!("return {expression}");
        self.post("/execute/sync", json!({"script": script, "args": []}))
    }

    /// The errors that the console has had since the last call, such as policy violations.
    pub fn errors(&self) -> Vec<String> {
        let log = self.post("/se/log", json!({"type": "browser"}));
        let entries = log.as_array().unwrap().iter();
        entries.map(|it| string(it["message"].clone())).collect()
    }

    /// Sets the size of the viewport.
    pub fn resize(&self, width: u32, height: u32) {
        let size =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.devtools("Emulation.setDeviceMetricsOverride", size);
    }

    /// `scheme` is `light` or `dark`.
    pub fn prefer(&self, scheme: &str) {
        let features = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
        self.devtools("Emulation.setEmulatedMedia", features);
    }

    /// Saves the viewport as a PNG.
    pub fn screenshot(&self, path: impl AsRef<Path>) {
        let png = BASE64.decode(string(self.get("/screenshot"))).unwrap();
        super::write_file(path.as_ref(), &png);
    }

    /// The path of an element's commands.
    #[track_caller]
    fn find(&self, selector: &str) -> String {
        let query = json!({"using": "css selector", "value": selector});
        let mut element = self.post("/element", query);
        format!("/element/{}", string(element[ELEMENT].take()))
    }

    fn devtools(&self, command: &str, params: Value) {
        self.post(
            "/goog/cdp/execute",
            json!({"cmd": command, "params": params}),
        );
    }

    #[track_caller]
    fn get(&self, path: &str) -> Value {
        self.call("GET", path, None).unwrap()
    }

    #[track_caller]
    fn post(&self, path: &str, body: Value) -> Value {
        self.call("POST", path, Some(&body)).unwrap()
    }

    fn call(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Value, String> {
        let mut request = http::request(method, format!("{}{path}", self.session));
        if let Some(body) = body {
            request = request.json(body);
        }
        let reply = request.timeout(Duration::from_secs(180)).send();
        let value = reply.json()["value"].take();
        match reply.status {
            200 => Ok(value),
            _ => Err(format!("{method} {path}: {}", value["message"])),
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Chromium's processes are in the driver's group.
        let _ = kill_process_group(Pid::from_child(&self.driver), Signal::KILL);
        let _ = self.driver.wait();
    }
}

#[track_caller]
fn string(value: Value) -> String {
    serde_json::from_value(value).unwrap()
}
