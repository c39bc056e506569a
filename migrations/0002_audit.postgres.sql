CREATE TABLE audit (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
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

CREATE FUNCTION audit_refuse() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'the audit log is append-only';
END;
$$;
CREATE TRIGGER audit_is_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit
FOR EACH STATEMENT EXECUTE FUNCTION audit_refuse();
