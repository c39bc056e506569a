-- Runs on SQLite and on PostgreSQL. The last drift check of each stack.
-- `in_sync` is the newest commit whose code is known to have been applied.
CREATE TABLE drift (
    repo_id BIGINT NOT NULL,
    stack TEXT NOT NULL,
    name TEXT NOT NULL,
    commit_id TEXT NOT NULL,
    state TEXT NOT NULL,
    checked_at BIGINT NOT NULL,
    in_sync TEXT,
    issue BIGINT,
    PRIMARY KEY (repo_id, stack)
);
