//! A request as a handler sees it: parameters, body and paging.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use url::{Url, form_urlencoded};

use super::reply::ensure;
use super::{Answer, Reply};
use crate::github::model::{IssueKey, State, Token};
use crate::github::server::Request;

pub struct Call<'a> {
    pub request: &'a Request,
    pub token: Option<Token>,
    /// Set on a repository's routes.
    pub repo: u64,
    /// Its own address, without the query.
    pub url: String,
    params: BTreeMap<&'static str, String>,
    query: BTreeMap<String, String>,
}

pub fn form(text: &str) -> BTreeMap<String, String> {
    form_urlencoded::parse(text.as_bytes())
        .into_owned()
        .collect()
}

/// A field that may be missing or null, but is otherwise text.
pub fn optional(body: &Value, field: &str) -> Result<Option<String>, Reply> {
    ensure(
        body[field].is_null() || body[field].is_string(),
        field,
        "is not a string",
    )?;
    Ok(body[field].as_str().map(str::to_owned))
}

pub fn required(body: &Value, field: &str) -> Result<String, Reply> {
    let text = optional(body, field)?.filter(|text| !text.trim().is_empty());
    text.ok_or_else(|| Reply::invalid(field, "missing_field", "is missing"))
}

impl<'a> Call<'a> {
    pub fn new(
        request: &'a Request,
        params: BTreeMap<&'static str, String>,
        token: Option<Token>,
    ) -> Self {
        Self {
            request,
            token,
            repo: 0,
            url: String::new(),
            params,
            query: form(&request.query),
        }
    }

    pub fn param(&self, name: &str) -> &str {
        self.params.get(name).map_or("", String::as_str)
    }

    pub fn id(&self, name: &str) -> Result<u64, Reply> {
        self.param(name).parse().map_err(|_| Reply::not_found())
    }

    pub fn query(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str)
    }

    /// True unless the query asks for another value.
    pub fn wants(&self, name: &str, value: &str) -> bool {
        self.query(name).is_none_or(|wanted| wanted == value)
    }

    pub fn accepts(&self, media: &str) -> bool {
        self.request
            .headers
            .get_all("accept")
            .iter()
            .any(|value| value.to_str().is_ok_and(|text| text.contains(media)))
    }

    pub fn body(&self) -> Result<Value, Reply> {
        match self.request.body.as_str() {
            "" => Ok(json!({})),
            text => {
                serde_json::from_str(text).map_err(|_| Reply::error(400, "Problems parsing JSON"))
            }
        }
    }

    pub fn login(&self) -> &str {
        self.token.as_ref().map_or("", Token::login)
    }

    /// The issue or pull request that the path names, by its number or by one of its comments.
    pub fn issue(&self, state: &State) -> Result<IssueKey, Reply> {
        let key = match self.id("comment_id") {
            Ok(id) => state.find_comment(self.repo, id).map(|(key, _)| key),
            Err(_) => {
                let number = self
                    .id("issue_number")
                    .or_else(|_| self.id("pull_number"))?;
                state.repos[&self.repo]
                    .issues
                    .contains_key(&number)
                    .then_some((self.repo, number))
            }
        };
        key.ok_or_else(Reply::not_found)
    }

    pub fn commit(&self, state: &State, name: &str) -> Result<String, Reply> {
        let missing = || Reply::error(422, &format!("No commit found for SHA: {name}"));
        state.resolve(self.repo, name).ok_or_else(missing)
    }

    fn number(&self, name: &str) -> Option<usize> {
        self.query(name)?.parse().ok().filter(|number| *number > 0)
    }

    fn page_size(&self, state: &State) -> usize {
        self.number("per_page").unwrap_or(30).min(state.page_cap)
    }

    fn link(&self, name: &str, value: impl ToString, relation: &str) -> String {
        let mut query = self.query.clone();
        query.insert(name.to_owned(), value.to_string());
        format!(
            "<{}>; rel=\"{relation}\"",
            Url::parse_with_params(&self.url, query).unwrap()
        )
    }

    /// One page of a list. `wrap` makes the body from the page's items and the length of the list.
    pub fn page_with<T>(
        &self,
        state: &State,
        items: impl IntoIterator<Item = T>,
        wrap: impl FnOnce(Vec<T>, usize) -> Value,
    ) -> Answer {
        let items: Vec<T> = items.into_iter().collect();
        let (total, size, page) = (
            items.len(),
            self.page_size(state),
            self.number("page").unwrap_or(1),
        );
        let last = total.div_ceil(size);
        let mut links = Vec::new();
        if page < last {
            links.extend([
                self.link("page", page + 1, "next"),
                self.link("page", last, "last"),
            ]);
        }
        if page > 1 {
            links.extend([
                self.link("page", page - 1, "prev"),
                self.link("page", 1, "first"),
            ]);
        }
        let shown = items
            .into_iter()
            .skip(size.saturating_mul(page - 1))
            .take(size);
        let reply = Reply::ok(wrap(shown.collect(), total));
        Ok(if links.is_empty() {
            reply
        } else {
            reply.header("link", links.join(", "))
        })
    }

    /// One page, as a bare array.
    pub fn page<T>(
        &self,
        state: &State,
        items: impl IntoIterator<Item = T>,
        show: impl Fn(T) -> Value,
    ) -> Answer {
        self.page_with(state, items, |shown, _| {
            shown.into_iter().map(show).collect()
        })
    }

    /// One page, under `field` beside `total_count`.
    pub fn counted_page<T>(
        &self,
        state: &State,
        field: &str,
        items: impl IntoIterator<Item = T>,
        show: impl Fn(T) -> Value,
    ) -> Answer {
        self.page_with(state, items, |shown, total| {
            json!({"total_count": total, field: Value::from_iter(shown.into_iter().map(show))})
        })
    }

    /// One page of a list that ignores `page`: only the `Link` header leads to the next.
    pub fn cursor_page(
        &self,
        state: &State,
        cursor: &str,
        items: impl Iterator<Item = Value>,
    ) -> Answer {
        let (after, size) = (self.query(cursor), self.page_size(state));
        let position = |item: &Value| format!("v1_{}", item["id"]);
        let mut items = items
            .skip_while(|item| after.is_some_and(|after| position(item) != after))
            .peekable();
        let reply = Reply::ok(items.by_ref().take(size).collect());
        Ok(match items.peek() {
            Some(next) => reply.header("link", self.link(cursor, position(next), "next")),
            None => reply,
        })
    }
}
