//! A person at the pages, with a browser's cookies and none of its rendering.

use std::cell::RefCell;
use std::collections::BTreeMap;

use crate::stage::*;

pub const REPO: &str = "/repos/acme/infra";

pub fn with_pages(files: Files) -> World {
    builder(Mode::Service, files).with_sign_in().start()
}

pub struct Visitor<'w> {
    world: &'w World,
    pub cookies: RefCell<BTreeMap<String, String>>,
}

impl<'w> Visitor<'w> {
    pub fn new(world: &'w World) -> Self {
        Self {
            world,
            cookies: RefCell::default(),
        }
    }

    pub fn signed_in(world: &'w World, login: &str) -> Self {
        let visitor = Self::new(world);
        assert_eq!(visitor.get(&visitor.callback(login, "/")).status, 303);
        visitor
    }

    /// Starts to sign in, and returns the address that GitHub sends the browser back to.
    pub fn callback(&self, login: &str, to: &str) -> String {
        let to: String = url::form_urlencoded::byte_serialize(to.as_bytes()).collect();
        let start = self.get(&format!("/auth/sign-in?to={to}"));
        let back = http::post(start.header("location").unwrap()).form(&[("login", login)]);
        back.send().header("location").unwrap().to_owned()
    }

    /// `address` is a path, or starts with the service's public address.
    pub fn get(&self, address: &str) -> http::Response {
        let service = self.world.service();
        let path = address.trim_start_matches(&service.env()["PLANWARD_PUBLIC_URL"]);
        self.send(http::get(service.url() + path))
    }

    pub fn send(&self, request: http::Request) -> http::Response {
        let mut cookies = self.cookies.borrow_mut();
        let pairs: Vec<_> = cookies
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        let response = request.header("cookie", &pairs.join("; ")).send();
        for line in set_cookies(&response) {
            let (name, value) = line.split(';').next().unwrap().split_once('=').unwrap();
            match line.contains("Max-Age=0;") {
                true => cookies.remove(name),
                false => cookies.insert(name.into(), value.into()),
            };
        }
        response
    }

    /// A page that must be there.
    #[track_caller]
    pub fn read(&self, address: &str) -> Html {
        self.world.settle();
        let response = self.get(address);
        assert_eq!(response.status, 200, "{address}: {}", response.text());
        Html(response.text())
    }
}

pub fn set_cookies(response: &http::Response) -> Vec<&str> {
    let lines = response.headers.get_all("set-cookie").iter();
    lines.map(|line| line.to_str().unwrap()).collect()
}

pub struct Html(pub String);

impl Html {
    /// Without its tags, and with single spaces.
    pub fn text(&self) -> String {
        let pieces = self
            .0
            .split('<')
            .map(|it| it.split_once('>').map_or(it, |it| it.1));
        pieces
            .collect::<String>()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[track_caller]
    pub fn has(&self, text: &str) -> &Self {
        assert!(
            self.text().contains(text),
            "no {text:?} in: {}",
            self.text()
        );
        self
    }

    #[track_caller]
    pub fn lacks(&self, text: &str) -> &Self {
        assert!(!self.0.contains(text), "{text:?} is in: {}", self.0);
        self
    }

    /// The rows of its table's body.
    pub fn rows(&self) -> Vec<Self> {
        let rows = self.0.split("<tr>").skip(2);
        rows.map(|row| Self(row.split("</tr>").next().unwrap().into()))
            .collect()
    }

    /// Where the first link leads whose text starts with these words.
    pub fn link(&self, words: &str) -> Option<String> {
        self.0.split("href=\"").skip(1).find_map(|rest| {
            let (address, rest) = rest.split_once('"')?;
            rest.split_once('>')?
                .1
                .starts_with(words)
                .then(|| address.replace("&#38;", "&"))
        })
    }
}
