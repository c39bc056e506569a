--
-- PostgreSQL database dump
--


-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: audit_refuse(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.audit_refuse() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE EXCEPTION 'the audit log is append-only';
END;
$$;


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: _sqlx_migrations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);


--
-- Name: applies; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.applies (
    id text NOT NULL,
    repo_id bigint NOT NULL,
    stack text NOT NULL,
    details text NOT NULL,
    result text,
    started_at bigint NOT NULL,
    finished_at bigint
);


--
-- Name: audit; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.audit (
    id bigint NOT NULL,
    at bigint NOT NULL,
    repo_id bigint NOT NULL,
    repo text NOT NULL,
    stack text NOT NULL,
    event text NOT NULL,
    pull bigint,
    commit_id text,
    fingerprint text,
    actor text,
    approvers text,
    run_url text,
    detail text
);


--
-- Name: audit_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.audit ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: claims; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.claims (
    repo_id bigint NOT NULL,
    stack text NOT NULL,
    apply_id text NOT NULL,
    expires_at bigint NOT NULL
);


--
-- Name: deliveries; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.deliveries (
    id text NOT NULL,
    event text NOT NULL,
    signal text NOT NULL,
    received_at bigint NOT NULL,
    dispatched bigint NOT NULL
);


--
-- Name: drift; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.drift (
    repo_id bigint NOT NULL,
    stack text NOT NULL,
    name text NOT NULL,
    commit_id text NOT NULL,
    state text NOT NULL,
    checked_at bigint NOT NULL,
    in_sync text,
    issue bigint
);


--
-- Name: entries; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.entries (
    repo_id bigint NOT NULL,
    pull bigint NOT NULL,
    subject text NOT NULL,
    seq bigint NOT NULL,
    name text NOT NULL,
    head text NOT NULL,
    outcome text NOT NULL,
    fingerprint text,
    lineage bigint,
    digest text,
    upstream text NOT NULL,
    run_url text,
    artifact bigint,
    created_at bigint NOT NULL,
    review text
);


--
-- Name: jobs; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.jobs (
    task text NOT NULL,
    delivery text,
    requested bigint NOT NULL,
    finished bigint NOT NULL,
    run_at bigint NOT NULL,
    attempts bigint NOT NULL,
    lease text,
    leased_until bigint NOT NULL,
    set_aside bigint NOT NULL,
    last_error text,
    requested_at bigint NOT NULL
);


--
-- Name: marks; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.marks (
    name text NOT NULL,
    at bigint NOT NULL
);


--
-- Name: passes; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.passes (
    repo_id bigint NOT NULL,
    stack text NOT NULL,
    seq bigint NOT NULL,
    name text NOT NULL,
    commit_id text NOT NULL,
    settled bigint NOT NULL,
    passed_at bigint NOT NULL
);


--
-- Name: pulls; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.pulls (
    repo_id bigint NOT NULL,
    number bigint NOT NULL,
    is_open bigint DEFAULT 1 NOT NULL,
    head text,
    memo text,
    comment_events bigint DEFAULT 0 NOT NULL,
    comments_made bigint DEFAULT 0 NOT NULL,
    edited_at bigint,
    updated_at bigint NOT NULL
);


--
-- Name: repos; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.repos (
    id bigint NOT NULL,
    name text NOT NULL,
    name_key text NOT NULL,
    installation_id bigint NOT NULL,
    seen_at bigint NOT NULL
);


--
-- Name: sessions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sessions (
    id text NOT NULL,
    login text NOT NULL,
    token text NOT NULL,
    expires_at bigint NOT NULL
);


--
-- Name: showings; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.showings (
    repo_id bigint NOT NULL,
    pull bigint NOT NULL,
    subject text NOT NULL,
    lineage bigint NOT NULL,
    shown_at bigint NOT NULL,
    while_open bigint NOT NULL,
    receipt text,
    spent bigint DEFAULT 0 NOT NULL
);


--
-- Name: tokens; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.tokens (
    id text NOT NULL,
    hash text NOT NULL,
    name text NOT NULL,
    repo text NOT NULL,
    repo_id bigint,
    scope text NOT NULL,
    created_at bigint NOT NULL,
    revoked_at bigint
);


--
-- Data for Name: _sqlx_migrations; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public._sqlx_migrations VALUES (1, 'tables', '2026-12-25 21:11:31.020032+00', true, '\x5cc4ce402b926023a088d635a55dce34a474d82c584f2b488aa17fed79922ab7f2ec58ec3b1669bfaac325d226d71dc7', 121901325);
INSERT INTO public._sqlx_migrations VALUES (2, 'audit', '2026-12-25 21:11:31.149875+00', true, '\xb4ecd4cfa4f64ad687925f2de0c1a3a3759bffcb8818ee44f8465e4f53bf6c02122b70e1ac862f25f72ebd82d981a11e', 22466949);
INSERT INTO public._sqlx_migrations VALUES (3, 'drift', '2026-12-25 21:11:31.17375+00', true, '\xe78aa3572ae3541c1b76ca2d9a5ebef988200de9966f5f4016e7cb86e327347eb1276133e4849c011ec5cbe5becdb630', 12251503);
INSERT INTO public._sqlx_migrations VALUES (4, 'sessions', '2026-12-25 21:11:31.189926+00', true, '\x0eb5afd4dd6c5acfc394abc5432ab327fbc2c941adc2bfa22b88dc3ffafd0b49f4baf4853502eca908988381730537f6', 18079355);


--
-- Data for Name: applies; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.applies VALUES ('25644f15f62bc8796b510c156369df34b529729e895735bebcbfbfe639d88c56', 5000000001, 'app', '{"repo":5000000001,"stack":"app","pull":1,"commit":"63ba38f880611cd03eb736a254203ff3a8dc30ef","fingerprint":"pw1:d7feafd207dd2e88d973caf142b0dbb5ebdb1aff","approvers":["maintainer"],"actor":"maintainer","run_url":"http://127.0.0.1:32821/acme/infra/actions/runs/5000000083","spends":[[1,1]],"pass":1,"verdict":"cleared"}', 'applied', 1798233095713, 1798233095774);
INSERT INTO public.applies VALUES ('fb526cd4ad0ec978c1a9e78f7c0728711139978424d618eb228be59e21188970', 5000000001, 'dns', '{"repo":5000000001,"stack":"dns","pull":2,"commit":"9c67a60c02f527a36dd682b0054f170914942ab1","fingerprint":"pw1:988c59e82f020b1a95c7f9f006fbdac3a5b5c039","approvers":["maintainer"],"actor":"maintainer","run_url":"http://127.0.0.1:32821/acme/infra/actions/runs/5000000097","spends":[[2,1]],"pass":1,"verdict":"cleared"}', NULL, 1798233096568, NULL);


--
-- Data for Name: audit; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (1, 1798233091754, 5000000001, 'acme/infra', 'app', 'shown', 1, '6f26508e2f64aa7603f2e19184970831d3156370', 'pw1:d7feafd207dd2e88d973caf142b0dbb5ebdb1aff', NULL, '', 'http://127.0.0.1:32821/acme/infra/actions/runs/5000000013', '1 to destroy');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (2, 1798233092416, 5000000001, 'acme/infra', 'dns', 'shown', 2, 'f95508d9f1b658d9bd561d5038af6688afefed2c', 'pw1:988c59e82f020b1a95c7f9f006fbdac3a5b5c039', NULL, '', 'http://127.0.0.1:32821/acme/infra/actions/runs/5000000035', '1 to destroy');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (3, 1798233092989, 5000000001, 'acme/infra', 'db', 'shown', 3, 'e96ed9a716df222ef2d3a533850a44e154934608', 'pw1:a6a5542904c961325203eab501c38da2e2f73a47', NULL, '', 'http://127.0.0.1:32821/acme/infra/actions/runs/5000000040', '1 to destroy');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (4, 1798233093594, 5000000001, 'acme/infra', 'app', 'shown', 4, '19725c5a4395410534296e78a25e3a521cb19efc', 'pw1:c8acd8deef9edbe82cbaad1da408580c856edf35', NULL, '', 'http://127.0.0.1:32821/acme/infra/actions/runs/5000000045', '1 to destroy');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (5, 1798233094018, 5000000001, 'acme/infra', 'app', 'approved', 1, '6f26508e2f64aa7603f2e19184970831d3156370', 'pw1:d7feafd207dd2e88d973caf142b0dbb5ebdb1aff', 'maintainer', '', NULL, NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (6, 1798233094399, 5000000001, 'acme/infra', 'dns', 'approved', 2, 'f95508d9f1b658d9bd561d5038af6688afefed2c', 'pw1:988c59e82f020b1a95c7f9f006fbdac3a5b5c039', 'maintainer', '', NULL, NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (7, 1798233094809, 5000000001, 'acme/infra', 'db', 'approved', 3, 'e96ed9a716df222ef2d3a533850a44e154934608', 'pw1:a6a5542904c961325203eab501c38da2e2f73a47', 'maintainer', '', NULL, NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (8, 1798233095716, 5000000001, 'acme/infra', 'app', 'passed', 1, '63ba38f880611cd03eb736a254203ff3a8dc30ef', 'pw1:d7feafd207dd2e88d973caf142b0dbb5ebdb1aff', 'maintainer', 'maintainer', 'http://127.0.0.1:32821/acme/infra/actions/runs/5000000083', 'cleared');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (9, 1798233095762, 5000000001, 'acme/infra', 'app', 'applied', 1, '63ba38f880611cd03eb736a254203ff3a8dc30ef', 'pw1:d7feafd207dd2e88d973caf142b0dbb5ebdb1aff', 'maintainer', 'maintainer', 'http://127.0.0.1:32821/acme/infra/actions/runs/5000000083', 'cleared');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (10, 1798233096574, 5000000001, 'acme/infra', 'dns', 'passed', 2, '9c67a60c02f527a36dd682b0054f170914942ab1', 'pw1:988c59e82f020b1a95c7f9f006fbdac3a5b5c039', 'maintainer', 'maintainer', 'http://127.0.0.1:32821/acme/infra/actions/runs/5000000097', 'cleared');


--
-- Data for Name: claims; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.claims VALUES (5000000001, 'dns', 'fb526cd4ad0ec978c1a9e78f7c0728711139978424d618eb228be59e21188970', 1798233216555);


--
-- Data for Name: deliveries; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.deliveries VALUES ('428ae9a5-9349-2ccc-cc17-a2a4ea42b5dc', 'push', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233091312, 1);
INSERT INTO public.deliveries VALUES ('192b06ba-5a45-0ff4-3646-3bd3a5dfd639', 'pull_request', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[{"kind":"pull","repo":5000000001,"number":1}],"comments_changed":null,"commented":null,"edited_at":null}', 1798233091328, 1);
INSERT INTO public.deliveries VALUES ('0f48387f-b874-3163-3b08-28ce1cdb5244', 'push', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233091356, 1);
INSERT INTO public.deliveries VALUES ('dc5467e1-7640-a3bd-00e7-05b612668e32', 'pull_request', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[{"kind":"pull","repo":5000000001,"number":2}],"comments_changed":null,"commented":null,"edited_at":null}', 1798233091376, 1);
INSERT INTO public.deliveries VALUES ('0414027d-9b75-53d7-b914-4c41bc562c25', 'push', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233091390, 1);
INSERT INTO public.deliveries VALUES ('5f0a7b6e-334e-bd19-ef63-947b8e5c5b84', 'pull_request', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[{"kind":"pull","repo":5000000001,"number":3}],"comments_changed":null,"commented":null,"edited_at":null}', 1798233091456, 1);
INSERT INTO public.deliveries VALUES ('6ef7d15b-e006-33be-6261-30fec08aa080', 'push', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233091474, 1);
INSERT INTO public.deliveries VALUES ('a6a19ef4-86cf-73c7-6e9a-6365bd60df3b', 'pull_request', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[{"kind":"pull","repo":5000000001,"number":4}],"comments_changed":null,"commented":null,"edited_at":null}', 1798233091532, 1);
INSERT INTO public.deliveries VALUES ('d67e3866-903a-ac0f-88ee-5c49ca26173d', 'workflow_run', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233091552, 1);
INSERT INTO public.deliveries VALUES ('5d9b810c-ce8a-f8de-fcff-a9a78d644adf', 'check_run', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233091740, 1);
INSERT INTO public.deliveries VALUES ('b52f1135-3b56-556c-433b-a0ae7da1d44d', 'issue_comment', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":{"repo":5000000001,"number":1},"edited_at":null}', 1798233091763, 1);
INSERT INTO public.deliveries VALUES ('bfb7ed11-84b8-1d4f-6079-86be89425957', 'check_run', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233091849, 1);
INSERT INTO public.deliveries VALUES ('f7e95537-e825-fa40-2f3c-ed074e90ba53', 'check_run', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233091873, 1);
INSERT INTO public.deliveries VALUES ('cdbc83d4-15c1-790f-a41f-c4337d43683e', 'check_run', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233091928, 1);
INSERT INTO public.deliveries VALUES ('e1fa5283-ac00-7e66-90b2-a3144b32b9a7', 'check_run', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233091966, 1);
INSERT INTO public.deliveries VALUES ('03af4394-1812-e228-cd91-f9dff587f38b', 'workflow_run', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233092023, 1);
INSERT INTO public.deliveries VALUES ('a227265e-ad2a-0f07-9f4e-15e96f0a949d', 'issue_comment', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":{"repo":5000000001,"number":2},"edited_at":null}', 1798233092416, 1);
INSERT INTO public.deliveries VALUES ('a342c23e-137d-d355-0010-72ef15816c27', 'check_run', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233092438, 1);
INSERT INTO public.deliveries VALUES ('a9fab817-fca7-77d1-7c81-eb7fb7aea282', 'workflow_run', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233092551, 1);
INSERT INTO public.deliveries VALUES ('4fc903e4-55a2-4995-f664-85041a2bb6b1', 'issue_comment', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":{"repo":5000000001,"number":3},"edited_at":null}', 1798233092993, 1);
INSERT INTO public.deliveries VALUES ('3e2d9710-1d58-1bd6-4590-ecea2e7752f2', 'check_run', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233093022, 1);
INSERT INTO public.deliveries VALUES ('fcc74b53-c55f-eb11-38b7-ea335c1e1dd8', 'workflow_run', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233093131, 1);
INSERT INTO public.deliveries VALUES ('c63298ce-43c2-c274-604b-27bac6ba8648', 'issue_comment', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":{"repo":5000000001,"number":4},"edited_at":null}', 1798233093589, 1);
INSERT INTO public.deliveries VALUES ('9f26dba7-b8fa-3b48-ffea-cdf861168eaf', 'check_run', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233093626, 1);
INSERT INTO public.deliveries VALUES ('9bd34354-8691-6e80-339e-d43dff1bc7de', 'pull_request', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[{"kind":"pull","repo":5000000001,"number":1}],"comments_changed":null,"commented":null,"edited_at":null}', 1798233093731, 1);
INSERT INTO public.deliveries VALUES ('0865ce23-8501-25d0-a5a6-fef00c22de55', 'issue_comment', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233094017, 1);
INSERT INTO public.deliveries VALUES ('b489d157-53d5-62fe-4895-9b0e2ccfb8a8', 'check_run', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233094056, 1);
INSERT INTO public.deliveries VALUES ('7f3137a5-35e8-5957-0f6a-4d60b434b9dd', 'check_run', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233094062, 1);
INSERT INTO public.deliveries VALUES ('706c906a-1082-fa0d-3bb7-c7766d4ea279', 'pull_request', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[{"kind":"pull","repo":5000000001,"number":2}],"comments_changed":null,"commented":null,"edited_at":null}', 1798233094127, 1);
INSERT INTO public.deliveries VALUES ('bd33a4e8-0f36-3521-ae4e-8d447210b200', 'check_run', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233094427, 1);
INSERT INTO public.deliveries VALUES ('afc6b3d0-82d7-b7c2-e852-7d62c0e90e55', 'issue_comment', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233094408, 1);
INSERT INTO public.deliveries VALUES ('79c2ce9e-aad3-12b5-dcf9-9fa24ad39852', 'issue_comment', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233094811, 1);
INSERT INTO public.deliveries VALUES ('dc629b93-5840-15c1-2ad5-668ed84ba681', 'workflow_run', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233094951, 1);
INSERT INTO public.deliveries VALUES ('e7c8677b-f9ec-e723-eaa5-7acd89cba485', 'push', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233095434, 1);
INSERT INTO public.deliveries VALUES ('7d679eb3-4ab0-ffc3-76a1-fc43e3c2a50d', 'check_run', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233094434, 1);
INSERT INTO public.deliveries VALUES ('f6f644ab-3bda-bdbd-8b49-921c2463fc18', 'check_run', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233094838, 1);
INSERT INTO public.deliveries VALUES ('73dd2409-8adc-b3d3-56b9-e7e439237cd7', 'check_run', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233095267, 1);
INSERT INTO public.deliveries VALUES ('49ba863a-2447-3220-25e4-6fd8252b9d73', 'issue_comment', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233096080, 1);
INSERT INTO public.deliveries VALUES ('15b0c20b-4b8c-7297-f6e0-1102a3d1cf7e', 'pull_request', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[{"kind":"pull","repo":5000000001,"number":4}],"comments_changed":null,"commented":null,"edited_at":null}', 1798233096699, 1);
INSERT INTO public.deliveries VALUES ('77c70a01-e9b8-58ce-d3da-43a9241abb60', 'pull_request', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[{"kind":"pull","repo":5000000001,"number":3}],"comments_changed":null,"commented":null,"edited_at":null}', 1798233094510, 1);
INSERT INTO public.deliveries VALUES ('f7de0b1c-9604-5ddc-ce1f-6b43bcb84b28', 'check_run', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233094851, 1);
INSERT INTO public.deliveries VALUES ('c8a797ef-8bfe-64e8-2b82-3a0f882468a1', 'check_run', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233095254, 1);
INSERT INTO public.deliveries VALUES ('81e1edfb-e80d-ff73-04fb-5b3e8af9e2d9', 'workflow_run', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233096361, 1);
INSERT INTO public.deliveries VALUES ('065a21e9-eaa4-09f1-3e47-a49dd915a196', 'pull_request', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[{"kind":"pull","repo":5000000001,"number":3}],"comments_changed":null,"commented":null,"edited_at":null}', 1798233094935, 1);
INSERT INTO public.deliveries VALUES ('7567272e-8e54-3c1b-f72d-bb265ff25a2b', 'pull_request', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[{"kind":"pull","repo":5000000001,"number":1}],"comments_changed":null,"commented":null,"edited_at":null}', 1798233095379, 1);
INSERT INTO public.deliveries VALUES ('c3a312dd-ce3f-d63d-30bb-f1fddc1c0da4', 'workflow_run', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233095455, 1);
INSERT INTO public.deliveries VALUES ('a3f413ef-4aa7-24bf-5738-930c467262e8', 'issue_comment', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233096048, 1);
INSERT INTO public.deliveries VALUES ('60dc4d98-8ddd-0e5d-f45c-67d0353aae49', 'check_run', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233096099, 1);
INSERT INTO public.deliveries VALUES ('a3dc759a-1ef4-2f67-2986-768a526a5e64', 'workflow_run', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233096141, 1);
INSERT INTO public.deliveries VALUES ('f9c17bd1-edf1-05c6-c758-48085c40346c', 'push', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233094923, 1);
INSERT INTO public.deliveries VALUES ('bf12b67c-5dbf-55c6-16b9-999624a9c48f', 'issue_comment', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233095233, 1);
INSERT INTO public.deliveries VALUES ('265ad672-b38e-b633-15c4-20608477079c', 'pull_request', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[{"kind":"pull","repo":5000000001,"number":2}],"comments_changed":null,"commented":null,"edited_at":null}', 1798233095408, 1);
INSERT INTO public.deliveries VALUES ('f01dea57-4351-86b5-c3f1-53e01e393469', 'push', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233095396, 1);
INSERT INTO public.deliveries VALUES ('0f6a4ac7-ed5f-ae25-8458-344731bcc9da', 'check_run', '{"repos":[{"id":5000000001,"name":"acme/infra","installation":5000000004}],"tasks":[],"comments_changed":null,"commented":null,"edited_at":null}', 1798233096106, 1);


--
-- Data for Name: drift; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.drift VALUES (5000000001, 'app', 'app', '9c67a60c02f527a36dd682b0054f170914942ab1', 'drifted', 1798233096316, NULL, 5);


--
-- Data for Name: entries; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.entries VALUES (5000000001, 1, 'app', 1, 'app', '6f26508e2f64aa7603f2e19184970831d3156370', 'plan', 'pw1:d7feafd207dd2e88d973caf142b0dbb5ebdb1aff', 1, 'b5d6e0bf1b5d33919a05744d7134b37628acf4e8b680ce69a8beed2d37e9f9eb', '[]', 'http://127.0.0.1:32821/acme/infra/actions/runs/5000000013', NULL, 1798233091636, '{"format":1,"stack":"app","fingerprint":"pw1:d7feafd207dd2e88d973caf142b0dbb5ebdb1aff","counts":{"create":0,"update":0,"replace":0,"delete":1,"import":0,"move":0,"forget":0,"read":0},"changes":[{"address":"aws_sns_topic.applied","type":"aws_sns_topic","action":"delete","destructive":true,"reason":"delete_because_no_resource_config","attributes":[{"key":"name","op":"keep","diff":{"value":{"after":{"string":"applied"}}}}]}],"findings":[],"hidden":{}}');
INSERT INTO public.entries VALUES (5000000001, 2, 'dns', 1, 'dns', 'f95508d9f1b658d9bd561d5038af6688afefed2c', 'plan', 'pw1:988c59e82f020b1a95c7f9f006fbdac3a5b5c039', 1, '7bb37d1ee237e25be3493f0d45a13c113bf3779051b5f63699a7ad8fe044534e', '[]', 'http://127.0.0.1:32821/acme/infra/actions/runs/5000000035', NULL, 1798233092173, '{"format":1,"stack":"dns","fingerprint":"pw1:988c59e82f020b1a95c7f9f006fbdac3a5b5c039","counts":{"create":0,"update":0,"replace":0,"delete":1,"import":0,"move":0,"forget":0,"read":0},"changes":[{"address":"aws_sns_topic.merged","type":"aws_sns_topic","action":"delete","destructive":true,"reason":"delete_because_no_resource_config","attributes":[{"key":"name","op":"keep","diff":{"value":{"after":{"string":"merged"}}}}]}],"findings":[],"hidden":{}}');
INSERT INTO public.entries VALUES (5000000001, 3, 'db', 1, 'db', 'e96ed9a716df222ef2d3a533850a44e154934608', 'plan', 'pw1:a6a5542904c961325203eab501c38da2e2f73a47', 1, '232e13648cbf15b37ecec5d2d682ac27274ea635d265b9ac3f1b72792739cd38', '[]', 'http://127.0.0.1:32821/acme/infra/actions/runs/5000000040', NULL, 1798233092742, '{"format":1,"stack":"db","fingerprint":"pw1:a6a5542904c961325203eab501c38da2e2f73a47","counts":{"create":0,"update":0,"replace":0,"delete":1,"import":0,"move":0,"forget":0,"read":0},"changes":[{"address":"aws_sns_topic.approved","type":"aws_sns_topic","action":"delete","destructive":true,"reason":"delete_because_no_resource_config","attributes":[{"key":"name","op":"keep","diff":{"value":{"after":{"string":"approved"}}}}]}],"findings":[],"hidden":{}}');
INSERT INTO public.entries VALUES (5000000001, 4, 'app', 1, 'app', '19725c5a4395410534296e78a25e3a521cb19efc', 'plan', 'pw1:c8acd8deef9edbe82cbaad1da408580c856edf35', 1, 'b08e24325d4b47051df84bc1d07455fb0112a0a07008d6b9a9c2a693fe8a134c', '[]', 'http://127.0.0.1:32821/acme/infra/actions/runs/5000000045', NULL, 1798233093342, '{"format":1,"stack":"app","fingerprint":"pw1:c8acd8deef9edbe82cbaad1da408580c856edf35","counts":{"create":0,"update":0,"replace":0,"delete":1,"import":0,"move":0,"forget":0,"read":0},"changes":[{"address":"aws_sns_topic.waiting","type":"aws_sns_topic","action":"delete","destructive":true,"reason":"delete_because_no_resource_config","attributes":[{"key":"name","op":"keep","diff":{"value":{"after":{"string":"waiting"}}}}]}],"findings":[],"hidden":{}}');
INSERT INTO public.entries VALUES (5000000001, 3, 'db', 2, 'db', 'a1927d2a369f1b99ba5a2942ac8a6f9c1898675c', 'plan', 'pw1:a6a5542904c961325203eab501c38da2e2f73a47', 1, '232e13648cbf15b37ecec5d2d682ac27274ea635d265b9ac3f1b72792739cd38', '[]', 'http://127.0.0.1:32821/acme/infra/actions/runs/5000000069', NULL, 1798233095103, '{"format":1,"stack":"db","fingerprint":"pw1:a6a5542904c961325203eab501c38da2e2f73a47","counts":{"create":0,"update":0,"replace":0,"delete":1,"import":0,"move":0,"forget":0,"read":0},"changes":[{"address":"aws_sns_topic.approved","type":"aws_sns_topic","action":"delete","destructive":true,"reason":"delete_because_no_resource_config","attributes":[{"key":"name","op":"keep","diff":{"value":{"after":{"string":"approved"}}}}]}],"findings":[],"hidden":{}}');


--
-- Data for Name: jobs; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.jobs VALUES ('{"kind":"pull","repo":5000000001,"number":4}', '15b0c20b-4b8c-7297-f6e0-1102a3d1cf7e', 1, 0, 1798233997459, 3, NULL, 0, 1, 'GitHub refused GET /repos/acme/infra/pulls/4 (422 Unprocessable Entity): Server Error
help: check the token''s permissions; `planward doctor` lists what is missing', 1798233096909);


--
-- Data for Name: marks; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.marks VALUES ('recovered', 1798233091494);


--
-- Data for Name: passes; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.passes VALUES (5000000001, 'app', 1, 'app', '63ba38f880611cd03eb736a254203ff3a8dc30ef', 1, 1798233095701);
INSERT INTO public.passes VALUES (5000000001, 'dns', 1, 'dns', '9c67a60c02f527a36dd682b0054f170914942ab1', 0, 1798233096563);


--
-- Data for Name: pulls; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.pulls VALUES (5000000001, 2, 0, 'f95508d9f1b658d9bd561d5038af6688afefed2c', '{"comment":{"id":5000000037,"sent":"e5c7b53d354c5808f5d79ac2339be37a82e19d2b6bb9173f274146d675fd7cf0","stored":"e5c7b53d354c5808f5d79ac2339be37a82e19d2b6bb9173f274146d675fd7cf0","written_at":"2026-01-01T00:00:30Z"},"sending":null,"quiet_at":[1,0],"tampered":[],"check":{"id":5000000058,"head":"f95508d9f1b658d9bd561d5038af6688afefed2c","digest":"06a3dfed97c622b3c88eb474c730de4f3881c66a8e7b6fb9fbc024c8007b3e68","in_progress":false},"footing":null,"files":{"head":"f95508d9f1b658d9bd561d5038af6688afefed2c","base":"f85c0127242cd955779ddace193f23852d1aeb30","files":[{"path":"merged.tf","blob":"5a5210bd5a38f44f0afed94ddc7c80fdb137dc82"}]},"label":"approve-destroy","label_was_taken":false,"audited":{"dns":{"lineage":1,"approvers":["maintainer"],"refusal":null}}}', 0, 1, NULL, 1798233095703);
INSERT INTO public.pulls VALUES (5000000001, 1, 0, '6f26508e2f64aa7603f2e19184970831d3156370', '{"comment":{"id":5000000024,"sent":"b99675510f0953f6314d64f0d2fb6e7ce49862b3d4b68879487b00e686eca4c3","stored":"b99675510f0953f6314d64f0d2fb6e7ce49862b3d4b68879487b00e686eca4c3","written_at":"2026-01-01T00:01:15Z"},"sending":null,"quiet_at":[1,0],"tampered":[],"check":{"id":5000000053,"head":"6f26508e2f64aa7603f2e19184970831d3156370","digest":"2a9d4d09c74ce36c26339103ad4155095e358a35762d520f463351e1aafd7306","in_progress":false},"footing":null,"files":{"head":"6f26508e2f64aa7603f2e19184970831d3156370","base":"f85c0127242cd955779ddace193f23852d1aeb30","files":[{"path":"applied.tf","blob":"5a5210bd5a38f44f0afed94ddc7c80fdb137dc82"}]},"label":"approve-destroy","label_was_taken":false,"audited":{"app":{"lineage":1,"approvers":["maintainer"],"refusal":null}}}', 0, 1, NULL, 1798233096002);
INSERT INTO public.pulls VALUES (5000000001, 4, 1, '19725c5a4395410534296e78a25e3a521cb19efc', '{"comment":{"id":5000000047,"sent":"97278180885c2ad64df1fa2ea721098d6be193675ff517ebc89fbc39a54711e0","stored":"97278180885c2ad64df1fa2ea721098d6be193675ff517ebc89fbc39a54711e0","written_at":"2026-01-01T00:01:15Z"},"sending":null,"quiet_at":[1,0],"tampered":[],"check":{"id":5000000090,"head":"19725c5a4395410534296e78a25e3a521cb19efc","digest":"322bd5dbf789c1da6ba19735fcf48fe63a5b7b7cf0bfa821efaa9c5f20a49680","in_progress":false},"footing":{"head":"19725c5a4395410534296e78a25e3a521cb19efc","holds":true},"files":{"head":"19725c5a4395410534296e78a25e3a521cb19efc","base":"f85c0127242cd955779ddace193f23852d1aeb30","files":[{"path":"waiting.tf","blob":"5a5210bd5a38f44f0afed94ddc7c80fdb137dc82"}]},"label":"approve-destroy","label_was_taken":false,"audited":{"app":{"lineage":1,"approvers":[],"refusal":null}}}', 0, 1, NULL, 1798233096005);
INSERT INTO public.pulls VALUES (5000000001, 3, 1, 'a1927d2a369f1b99ba5a2942ac8a6f9c1898675c', '{"comment":{"id":5000000042,"sent":"4219ba6aab3df4f3c5864d6329812011d28c946b5b69958e53952c1289c8d05d","stored":"4219ba6aab3df4f3c5864d6329812011d28c946b5b69958e53952c1289c8d05d","written_at":"2026-01-01T00:01:00Z"},"sending":null,"quiet_at":[1,0],"tampered":[],"check":{"id":5000000074,"head":"a1927d2a369f1b99ba5a2942ac8a6f9c1898675c","digest":"ca267a630a0f23a7dfe27bffdf3a19811c4d41608cd24901205569c3c5ba0848","in_progress":false},"footing":{"head":"a1927d2a369f1b99ba5a2942ac8a6f9c1898675c","holds":false},"files":{"head":"a1927d2a369f1b99ba5a2942ac8a6f9c1898675c","base":"f85c0127242cd955779ddace193f23852d1aeb30","files":[{"path":"approved.tf","blob":"112094b87f9d0797d8055742e016123a57cf5313"}]},"label":"approve-destroy","label_was_taken":false,"audited":{"db":{"lineage":1,"approvers":["maintainer"],"refusal":null}}}', 0, 1, NULL, 1798233095179);


--
-- Data for Name: repos; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.repos VALUES (5000000001, 'acme/infra', 'acme/infra', 5000000004, 1798233091334);


--
-- Data for Name: sessions; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.sessions VALUES ('a283bae4a78fed78c73d5dac9e8fab6ec95123dad714055df2e33fb989c8c45e', 'maintainer', '733e155567cc58ea11dd9cee6c0dee6fe3e69eaa60d6f91f000ef6e83798e72c3da1c15eb772c66bcf29b5a45c7cd8baaaef0478', 1798261896596);


--
-- Data for Name: showings; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.showings VALUES (5000000001, 2, 'dns', 1, 1767225600000, 1, NULL, 0);
INSERT INTO public.showings VALUES (5000000001, 3, 'db', 1, 1767225600000, 1, NULL, 0);
INSERT INTO public.showings VALUES (5000000001, 4, 'app', 1, 1767225600000, 1, NULL, 0);
INSERT INTO public.showings VALUES (5000000001, 1, 'app', 1, 1767225600000, 1, '{"result":"applied","commit":"63ba38f880611cd03eb736a254203ff3a8dc30ef","approvers":["maintainer"],"run_url":"http://127.0.0.1:32821/acme/infra/actions/runs/5000000083"}', 1);


--
-- Data for Name: tokens; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.tokens VALUES ('b2178f8f558f', 'b80e3c2a0bd21fe6312e3be224b38a48294bcde32eb03e352939726d7e7d1caf', 'example', 'acme/infra', 5000000001, 'verify', 1798233096658, NULL);


--
-- Name: audit_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.audit_id_seq', 10, true);


--
-- Name: _sqlx_migrations _sqlx_migrations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);


--
-- Name: applies applies_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.applies
    ADD CONSTRAINT applies_pkey PRIMARY KEY (id);


--
-- Name: audit audit_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);


--
-- Name: claims claims_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.claims
    ADD CONSTRAINT claims_pkey PRIMARY KEY (repo_id, stack);


--
-- Name: deliveries deliveries_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (id);


--
-- Name: drift drift_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.drift
    ADD CONSTRAINT drift_pkey PRIMARY KEY (repo_id, stack);


--
-- Name: entries entries_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY (repo_id, pull, subject, seq);


--
-- Name: jobs jobs_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (task);


--
-- Name: marks marks_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.marks
    ADD CONSTRAINT marks_pkey PRIMARY KEY (name);


--
-- Name: passes passes_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.passes
    ADD CONSTRAINT passes_pkey PRIMARY KEY (repo_id, stack, seq);


--
-- Name: pulls pulls_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.pulls
    ADD CONSTRAINT pulls_pkey PRIMARY KEY (repo_id, number);


--
-- Name: repos repos_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.repos
    ADD CONSTRAINT repos_pkey PRIMARY KEY (id);


--
-- Name: sessions sessions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (id);


--
-- Name: showings showings_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.showings
    ADD CONSTRAINT showings_pkey PRIMARY KEY (repo_id, pull, subject, lineage);


--
-- Name: tokens tokens_hash_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);


--
-- Name: tokens tokens_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);


--
-- Name: applies_by_stack; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX applies_by_stack ON public.applies USING btree (repo_id, stack, finished_at);


--
-- Name: audit_by_repo; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX audit_by_repo ON public.audit USING btree (repo_id, id);


--
-- Name: deliveries_waiting; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX deliveries_waiting ON public.deliveries USING btree (received_at) WHERE (dispatched = 0);


--
-- Name: entries_by_subject; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX entries_by_subject ON public.entries USING btree (repo_id, subject, created_at);


--
-- Name: jobs_due; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX jobs_due ON public.jobs USING btree (run_at);


--
-- Name: pulls_by_head; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX pulls_by_head ON public.pulls USING btree (repo_id, head);


--
-- Name: repos_by_name; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX repos_by_name ON public.repos USING btree (name_key);


--
-- Name: audit audit_is_append_only; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER audit_is_append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.audit FOR EACH STATEMENT EXECUTE FUNCTION public.audit_refuse();


--
-- PostgreSQL database dump complete
--


