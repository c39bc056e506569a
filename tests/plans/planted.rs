//! Plants secrets at random places of a plan, in every encoding, and looks for them in every format.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use fastrand::Rng;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use planward::render::stale_text;
use planward::review;
use serde_json::{Value, json};
use sha2::Digest;

use crate::support::*;

const PLANS: u64 = 24;
const SECRETS: usize = 10;
const COPIES: usize = 8;

/// No stretch of a copy this long may be shown.
const TELLING: usize = 10;

const SETTINGS: &str =
    "redact:\n  attributes:\n    - { resource: shop_source, attribute: listed }\n";

#[test]
fn no_planted_secret_is_in_any_format() {
    let config = config(SETTINGS);
    let empty = build(&plan([]));
    for seed in 0..PLANS {
        let mut garden = Garden::new(seed);
        let mut copies = Vec::new();
        for at in 0..SECRETS {
            let secret = garden.secret();
            garden.make_known(at, &secret);
            for _ in 0..COPIES {
                let copy = garden.encode(&secret);
                garden.plant(&copy);
                copies.push(copy);
            }
            copies.push(secret);
        }
        let review = with_options(&config, &garden.named, |options| {
            review::build(&parse(&garden.plan), options)
        });
        let shown = all_formats(&review) + &stale_text(&review::compare(&empty, &review));
        let shown = shown.replace('\\', "");
        has(&shown, &["visible-value"]);
        for copy in copies {
            let characters: Vec<char> = copy.chars().filter(|it| *it != '\\').collect();
            for stretch in characters.windows(TELLING).map(String::from_iter) {
                assert!(
                    !shown.contains(&stretch),
                    "seed {seed}: {stretch:?} of {copy:?} is in {:.400}",
                    shown.lines().find(|it| it.contains(&stretch)).unwrap()
                );
            }
        }
    }
}

struct Garden {
    rng: Rng,
    plan: Value,
    named: Vec<String>,
    planted: usize,
}

impl Garden {
    fn new(seed: u64) -> Self {
        let plan = plan([create("shop_plain.main", json!({"note": "visible-value"}))]);
        Self {
            rng: Rng::with_seed(seed),
            plan,
            named: Vec::new(),
            planted: 0,
        }
    }

    fn secret(&mut self) -> String {
        let odd: Vec<char> = " &/\"<>'\\%+=:@#$`é説🚀".chars().collect();
        let len = self.rng.usize(12..40);
        let character = |at| {
            if at > 0 && at < len - 1 && self.rng.u8(..6) == 0 {
                odd[self.rng.usize(..odd.len())]
            } else {
                self.rng.alphanumeric()
            }
        };
        (0..len).map(character).collect()
    }

    fn push(&mut self, list: &[&str], entry: Value) {
        let list = list.iter().fold(&mut self.plan, |at, key| &mut at[key]);
        if list.is_null() {
            *list = json!([]);
        }
        list.as_array_mut().unwrap().push(entry);
    }

    /// Puts the secret where one layer, and no other, gives it away.
    fn make_known(&mut self, way: usize, secret: &str) {
        let holder = json!({"nested": [{"phrase": secret}]});
        let marks = json!({"nested": [{"phrase": true}]});
        let literal = json!({"constant_value": secret});
        let changes = ["resource_changes"];
        match way {
            0 => self.push(&changes, with(create("shop_source.after", holder), "after_sensitive", marks)),
            1 => self.push(&changes, with(delete("shop_source.before", holder), "before_sensitive", json!(true))),
            2 => self.push(&["prior_state", "values", "root_module", "resources"], json!({"address": "data.shop_source.read", "mode": "data", "values": holder, "sensitive_values": marks})),
            3 => {
                self.plan["variables"]["phrase"] = json!({"value": secret});
                self.plan["configuration"]["root_module"]["variables"]["phrase"] = json!({"sensitive": true});
            }
            4 => self.plan["planned_values"]["outputs"]["phrase"] = json!({"sensitive": true, "value": secret}),
            5 => self.push(&["configuration", "root_module", "resources"], json!({"address": "shop_source.written", "expressions": {"phrase_wo": literal}})),
            6 => self.plan["configuration"]["provider_config"]["shop"] = json!({"name": "shop", "expressions": {"secret_key": literal}}),
            7 => self.push(&changes, create("shop_source.named", json!({"env": {"DB_PASSWORD": secret}}))),
            8 => self.push(&changes, create("shop_source.listed", json!({"listed": secret}))),
            _ => self.named.push(secret.into()),
        }
    }

    fn encode(&mut self, secret: &str) -> String {
        let unquoted = |json: String| json[1..json.len() - 1].to_owned();
        let json = unquoted(json!(secret).to_string());
        let url = utf8_percent_encode(secret, NON_ALPHANUMERIC).to_string();
        let padded = format!(
            "{}{secret}{}",
            "x".repeat(self.rng.usize(..6)),
            "y".repeat(self.rng.usize(..3))
        );
        let digests = [
            md5::Md5::digest(secret).to_vec(),
            sha1::Sha1::digest(secret).to_vec(),
            sha2::Sha256::digest(secret).to_vec(),
            sha2::Sha512::digest(secret).to_vec(),
        ];
        let digest = self.rng.choice(digests).unwrap();
        let ascii_json = json.encode_utf16().map(|unit| match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() && !b"<>&".contains(&byte) => char::from(byte).to_string(),
            _ => format!("\\u{unit:04x}"),
        });
        let encodings = [
            secret.to_owned(),
            ascii_json.collect(),
            unquoted(json!(json).to_string()),
            url.replace("%20", "+"),
            STANDARD.encode(&padded),
            STANDARD.encode(&json),
            URL_SAFE_NO_PAD.encode(&padded),
            hex::encode(secret),
            hex::encode_upper(&padded),
            hex::encode(&digest),
            STANDARD.encode(&digest),
            json,
            url,
        ];
        self.rng.choice(encodings).unwrap()
    }

    fn plant(&mut self, copy: &str) {
        self.planted += 1;
        let address = format!("shop_bed.n{}", self.planted);
        let text = if self.rng.bool() {
            copy.to_owned()
        } else {
            format!("before {copy} after")
        };
        let keyed = format!("{address}[{}]", json!(text));
        let mut value = json!(text);
        for _ in 0..self.rng.usize(..4) {
            value = match (self.rng.u8(..5), &value) {
                (0, Value::String(text)) => json!({text.as_str(): "entry"}),
                (1, Value::String(text)) => json!(format!("first\n{text}\nlast\n")),
                (2, Value::Array(_) | Value::Object(_)) => json!(value.to_string()),
                (3, _) => json!(["other", value]),
                _ => json!({"inner": value}),
            };
        }
        let (holder, other) = (json!({"tags": value}), json!({"tags": "other"}));
        let changes = ["resource_changes"];
        match self.rng.u8(..13) {
            0 => self.push(&changes, create(&address, holder)),
            1 => self.push(&changes, update(&address, holder, other)),
            2 => self.push(&changes, update(&address, other, holder)),
            3 => self.push(&changes, delete(&address, holder)),
            4 => self.push(&changes, delete(&keyed, other)),
            5 => self.push(
                &changes,
                create(&format!("module.bed[{}].{address}", json!(text)), other),
            ),
            6 => {
                let mut moved = change(&address, "no-op", other.clone(), other);
                moved["previous_address"] = json!(keyed);
                self.push(&changes, moved);
            }
            7 => self.push(
                &changes,
                with(
                    change(&address, "no-op", other.clone(), other),
                    "importing",
                    json!({"id": text}),
                ),
            ),
            8 => self.push(&["resource_drift"], update(&keyed, other, holder)),
            9 => self.push(
                &["deferred_changes"],
                json!({"reason": "absent_prereq", "resource_change": create(&keyed, holder)}),
            ),
            10 => self.push(
                &["action_invocations"],
                json!({"address": format!("action.{keyed}"), "config_values": holder}),
            ),
            11 => {
                let instance = json!({"address": {"to_display": keyed}, "status": "fail", "problems": [{"message": text}]});
                self.push(
                    &["checks"],
                    json!({"status": "fail", "instances": [instance]}),
                );
            }
            _ => {
                self.plan["output_changes"][format!("n{}", self.planted)] =
                    create("", value)["change"].take()
            }
        }
    }
}
