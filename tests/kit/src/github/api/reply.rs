//! What a handler answers.

use bytes::Bytes;
use serde_json::{Value, json};

pub struct Reply {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Bytes,
}

impl Reply {
    pub fn empty(status: u16) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: Bytes::new(),
        }
    }

    pub fn bytes(content_type: &str, body: impl Into<Bytes>) -> Self {
        Self {
            body: body.into(),
            ..Self::empty(200)
        }
        .header("content-type", content_type)
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self {
            status,
            ..Self::bytes("application/json; charset=utf-8", body.to_string())
        }
    }

    pub fn ok(body: Value) -> Self {
        Self::json(200, body)
    }

    pub fn redirect(location: impl ToString) -> Self {
        Self::empty(302).header("location", location)
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::json(status, error_body(status, message))
    }

    pub fn not_found() -> Self {
        Self::error(404, "Not Found")
    }

    pub fn forbidden() -> Self {
        Self::error(403, "Resource not accessible by integration")
    }

    /// GitHub's 422 for one field.
    pub fn invalid(field: &str, code: &str, message: &str) -> Self {
        let mut body = error_body(422, "Validation Failed");
        body["errors"] =
            json!([{"field": field, "code": code, "message": format!("{field} {message}")}]);
        Self::json(422, body)
    }

    pub fn header(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }
}

fn error_body(status: u16, message: &str) -> Value {
    json!({"message": message, "documentation_url": "https://docs.github.com/rest", "status": status.to_string()})
}

/// Refuses a field with a 422 unless it is `valid`.
pub fn ensure(valid: bool, field: &str, message: &str) -> Result<(), Reply> {
    if valid {
        Ok(())
    } else {
        Err(Reply::invalid(field, "custom", message))
    }
}
