-- Runs on SQLite and on PostgreSQL. Times are milliseconds since 1970, and flags are 0 or 1.
-- A column that is looked up by name holds it in lower case.

CREATE TABLE repos (
    id BIGINT PRIMARY KEY,
    name TEXT NOT NULL,
    name_key TEXT NOT NULL,
    installation_id BIGINT NOT NULL,
    seen_at BIGINT NOT NULL
);
CREATE INDEX repos_by_name ON repos (name_key);

-- `signal` is what planward takes from the payload, as JSON.
CREATE TABLE deliveries (
    id TEXT PRIMARY KEY,
    event TEXT NOT NULL,
    signal TEXT NOT NULL,
    received_at BIGINT NOT NULL,
    dispatched BIGINT NOT NULL
);
CREATE INDEX deliveries_waiting ON deliveries (received_at) WHERE dispatched = 0;

-- How far the service has come with work that it does by the clock.
CREATE TABLE marks (
    name TEXT PRIMARY KEY,
    at BIGINT NOT NULL
);

-- One row for each task, however often it is asked for. `requested` counts the requests, and
-- `finished` is the last of them that a finished run had seen.
CREATE TABLE jobs (
    task TEXT PRIMARY KEY,
    delivery TEXT,
    requested BIGINT NOT NULL,
    finished BIGINT NOT NULL,
    run_at BIGINT NOT NULL,
    attempts BIGINT NOT NULL,
    lease TEXT,
    leased_until BIGINT NOT NULL,
    set_aside BIGINT NOT NULL,
    last_error TEXT,
    requested_at BIGINT NOT NULL
);
CREATE INDEX jobs_due ON jobs (run_at);

-- `memo` is what planward remembers having written on the pull request, as JSON.
CREATE TABLE pulls (
    repo_id BIGINT NOT NULL,
    number BIGINT NOT NULL,
    is_open BIGINT NOT NULL DEFAULT 1,
    head TEXT,
    memo TEXT,
    comment_events BIGINT NOT NULL DEFAULT 0,
    comments_made BIGINT NOT NULL DEFAULT 0,
    edited_at BIGINT,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (repo_id, number)
);
CREATE INDEX pulls_by_head ON pulls (repo_id, head);

-- Everything that was submitted, in order. `review` is redacted: plans are never stored.
CREATE TABLE entries (
    repo_id BIGINT NOT NULL,
    pull BIGINT NOT NULL,
    subject TEXT NOT NULL,
    seq BIGINT NOT NULL,
    name TEXT NOT NULL,
    head TEXT NOT NULL,
    outcome TEXT NOT NULL,
    fingerprint TEXT,
    lineage BIGINT,
    digest TEXT,
    upstream TEXT NOT NULL,
    run_url TEXT,
    artifact BIGINT,
    created_at BIGINT NOT NULL,
    review TEXT,
    PRIMARY KEY (repo_id, pull, subject, seq)
);
CREATE INDEX entries_by_subject ON entries (repo_id, subject, created_at);

-- One row for each lineage of entries that has been shown.
CREATE TABLE showings (
    repo_id BIGINT NOT NULL,
    pull BIGINT NOT NULL,
    subject TEXT NOT NULL,
    lineage BIGINT NOT NULL,
    shown_at BIGINT NOT NULL,
    while_open BIGINT NOT NULL,
    receipt TEXT,
    spent BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (repo_id, pull, subject, lineage)
);

-- Commits on a stack's branch that passed the gate. A pass is settled unless an apply of it is
-- under way or has failed.
CREATE TABLE passes (
    repo_id BIGINT NOT NULL,
    stack TEXT NOT NULL,
    seq BIGINT NOT NULL,
    name TEXT NOT NULL,
    commit_id TEXT NOT NULL,
    settled BIGINT NOT NULL,
    passed_at BIGINT NOT NULL,
    PRIMARY KEY (repo_id, stack, seq)
);

-- `id` is the hash of the secret that the runner reports back with.
CREATE TABLE applies (
    id TEXT PRIMARY KEY,
    repo_id BIGINT NOT NULL,
    stack TEXT NOT NULL,
    details TEXT NOT NULL,
    result TEXT,
    started_at BIGINT NOT NULL,
    finished_at BIGINT
);
CREATE INDEX applies_by_stack ON applies (repo_id, stack, finished_at);

CREATE TABLE claims (
    repo_id BIGINT NOT NULL,
    stack TEXT NOT NULL,
    apply_id TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (repo_id, stack)
);

CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    repo TEXT NOT NULL,
    repo_id BIGINT,
    scope TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    revoked_at BIGINT
);
