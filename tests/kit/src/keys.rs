//! RSA keys, generated once per test process.

use std::sync::LazyLock;

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::KeyPair as _;
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header};
use serde_json::{Value, json};

pub static APP: LazyLock<Key> = LazyLock::new(Key::generate);
pub static ISSUER: LazyLock<Key> = LazyLock::new(Key::generate);

pub struct Key {
    pair: KeyPair,
    pkcs1: Vec<u8>,
}

impl Key {
    fn generate() -> Self {
        // GitHub hands out PKCS#1, which follows a header of fixed size in a 2048-bit PKCS#8 key.
        const PKCS8_HEADER: usize = 26;
        let pair = KeyPair::generate(KeySize::Rsa2048).unwrap();
        let pkcs1 = pair.as_der().unwrap().as_ref()[PKCS8_HEADER..].to_vec();
        Self { pair, pkcs1 }
    }

    pub fn pem(&self) -> String {
        let label = "RSA PRIVATE KEY";
        let lines = base64_lines(&self.pkcs1, 64);
        format!("-----BEGIN {label}-----\n{lines}-----END {label}-----\n")
    }

    pub fn sign(&self, key_id: Option<&str>, claims: &Value) -> String {
        let mut header = Header::new(Algorithm::RS256);
        header.kid = key_id.map(str::to_owned);
        jsonwebtoken::encode(&header, claims, &EncodingKey::from_rsa_der(&self.pkcs1)).unwrap()
    }

    pub fn public(&self) -> DecodingKey {
        DecodingKey::from_rsa_der(self.pair.public_key().as_ref())
    }

    pub fn jwk(&self, key_id: &str) -> Value {
        let public = self.pair.public_key();
        json!({
            "kty": "RSA", "alg": "RS256", "use": "sig", "kid": key_id,
            "n": URL_SAFE_NO_PAD.encode(public.modulus().big_endian_without_leading_zero()),
            "e": URL_SAFE_NO_PAD.encode(public.exponent().big_endian_without_leading_zero()),
        })
    }
}

/// Base64 with a newline after every `width` characters.
pub fn base64_lines(bytes: &[u8], width: usize) -> String {
    bytes
        .chunks(width / 4 * 3)
        .map(|line| STANDARD.encode(line) + "\n")
        .collect()
}

/// A fresh token or code.
pub fn random(prefix: &str) -> String {
    format!("{prefix}{:032x}", fastrand::u128(..))
}
