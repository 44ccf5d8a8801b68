-- Credentials as format 3 wrote them. Never edit it.
CREATE TABLE agents (
	agent_id        TEXT PRIMARY KEY,
	name            TEXT NOT NULL DEFAULT '' CHECK (length(name) <= 64),
	token_sha256    TEXT,
	created_at      INTEGER NOT NULL,
	token_issued_at INTEGER,
	CHECK ((token_sha256 IS NULL) = (token_issued_at IS NULL))
);
CREATE INDEX idx_agents_created_at_agent_id ON agents (created_at, agent_id);
CREATE TABLE claims (
	id            INTEGER PRIMARY KEY,
	secret_sha256 TEXT NOT NULL UNIQUE,
	agent_id      TEXT NOT NULL REFERENCES agents (agent_id) ON DELETE CASCADE
);
CREATE INDEX claims_by_agent ON claims (agent_id, id);
INSERT INTO agents VALUES ('agent-0f8fad5b-d9cb-469f-a165-70867728950e', '书房的电脑', 'a9f9bbc6150efe65628f552e9592415e67c97d308b2f5c3b0259d854560c0188', 1750000000, 1750000100);
INSERT INTO agents VALUES ('old desktop', '', NULL, 1740000000, NULL);
INSERT INTO claims VALUES (1, 'hash-of-a-slug', 'old desktop');
CREATE TABLE tokens (
	id            TEXT PRIMARY KEY,
	name          TEXT NOT NULL,
	secret_sha256 TEXT NOT NULL UNIQUE,
	scopes        TEXT NOT NULL, -- a JSON array of names
	agents        TEXT,          -- a JSON array of ids; NULL reaches all
	created_at    INTEGER NOT NULL,
	expires_at    INTEGER
);
CREATE TABLE sessions (
	agent_id        TEXT NOT NULL REFERENCES agents (agent_id) ON DELETE CASCADE,
	name            TEXT NOT NULL,
	conversation_id TEXT NOT NULL,
	pending_key     TEXT NOT NULL,
	spawned_by      TEXT NOT NULL,
	verbosity       TEXT NOT NULL,
	PRIMARY KEY (agent_id, name)
);
CREATE INDEX sessions_by_conversation ON sessions (agent_id, conversation_id, name);
INSERT INTO tokens VALUES ('id', 'ci', 'hash-of-a-token', '["write"]', NULL, 1760000000, NULL);
PRAGMA user_version = 3;
