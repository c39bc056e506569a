CREATE TABLE audit (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at BIGINT NOT NULL,
    repo_id BIGINT NOT NULL,
    repo TEXT NOT NULL,
    stack TEXT NOT NULL,
    event TEXT NOT NULL,
    pull BIGINT,
    commit_id TEXT,
    fingerprint TEXT,
    actor TEXT,
    approvers TEXT,
    run_url TEXT,
    detail TEXT
);
CREATE INDEX audit_by_repo ON audit (repo_id, id);

CREATE TRIGGER audit_is_never_updated BEFORE UPDATE ON audit
BEGIN
    SELECT RAISE(ABORT, 'the audit log is append-only');
END;
CREATE TRIGGER audit_is_never_deleted BEFORE DELETE ON audit
BEGIN
    SELECT RAISE(ABORT, 'the audit log is append-only');
END;
-- `INSERT OR REPLACE` deletes a row without running the trigger above.
CREATE TRIGGER audit_is_never_replaced BEFORE INSERT ON audit
WHEN EXISTS (SELECT 1 FROM audit WHERE id = NEW.id AND id > 0)
BEGIN
    SELECT RAISE(ABORT, 'the audit log is append-only');
END;
