-- Runs on SQLite and on PostgreSQL. Who is signed in to the pages.
-- `id` is the hash of the secret in the person's cookie, and `token` is encrypted with that secret.
CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    login TEXT NOT NULL,
    token TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
