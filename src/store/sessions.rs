//! Who is signed in to the pages. The key to a person's GitHub token is the secret in their
//! cookie, so the database alone gives up neither.

use std::time::Duration;

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};

use super::{Error, Result, Store, digest, from_now, new_secret, now};

/// It has no `Debug`, so that it cannot be logged.
pub struct Session {
    pub login: String,
    pub token: String,
}

impl Store {
    /// Returns the session's secret.
    pub async fn start_session(&self, session: &Session, lifetime: Duration) -> Result<String> {
        let secret = new_secret();
        sqlx::query("INSERT INTO sessions (id, login, token, expires_at) VALUES ($1, $2, $3, $4)")
            .bind(digest(&secret))
            .bind(&session.login)
            .bind(seal(&secret, &session.token).expect("a new secret is a key"))
            .bind(from_now(lifetime))
            .execute(&self.writes)
            .await?;
        Ok(secret)
    }

    pub async fn session(&self, secret: &str) -> Result<Option<Session>> {
        let query =
            sqlx::query_as("SELECT login, token FROM sessions WHERE id = $1 AND expires_at > $2");
        let query = query.bind(digest(secret)).bind(now());
        let row: Option<(String, String)> = query.fetch_optional(&self.reads).await?;
        let read = |(login, sealed): (String, String)| {
            let token = open(secret, &sealed).ok_or(Error::Corrupt("session"))?;
            Ok(Session { login, token })
        };
        row.map(read).transpose()
    }

    pub async fn end_session(&self, secret: &str) -> Result<()> {
        let query = sqlx::query("DELETE FROM sessions WHERE id = $1").bind(digest(secret));
        query.execute(&self.writes).await?;
        Ok(())
    }
}

/// Each key seals one token once, so the nonce can be fixed.
fn cipher(secret: &str) -> Option<(LessSafeKey, Nonce)> {
    let key = UnboundKey::new(&AES_256_GCM, &hex::decode(secret).ok()?).ok()?;
    Some((
        LessSafeKey::new(key),
        Nonce::assume_unique_for_key([0; NONCE_LEN]),
    ))
}

fn seal(secret: &str, token: &str) -> Option<String> {
    let ((key, nonce), mut bytes) = (cipher(secret)?, token.as_bytes().to_vec());
    key.seal_in_place_append_tag(nonce, Aad::empty(), &mut bytes)
        .ok()?;
    Some(hex::encode(bytes))
}

fn open(secret: &str, sealed: &str) -> Option<String> {
    let ((key, nonce), mut bytes) = (cipher(secret)?, hex::decode(sealed).ok()?);
    let token = key.open_in_place(nonce, Aad::empty(), &mut bytes).ok()?;
    String::from_utf8(token.to_vec()).ok()
}
