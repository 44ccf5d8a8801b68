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
INSERT INTO agents VALUES ('agent-0f8fad5b-d9cb-469f-a165-70867728950e', '书房的电脑', 'a9f9bbc6150efe65628f552e9592415e67c97d308b2f5c3b0259d854560c0188', 1750000000, 1750000100);
INSERT INTO agents VALUES ('old desktop', '', NULL, 1740000000, NULL);
INSERT INTO claims VALUES (1, 'hash-of-a-slug', 'old desktop');
INSERT INTO tokens VALUES ('walldisplay2', '客厅 wall', '222d23da8f484732bf8d77c97d1410dfccf124400b1ff0ade5963f0f6c04e733', '["read"]', '["old desktop"]', 1750000200, 4102444800);
INSERT INTO tokens VALUES ('ciscript2345', 'ci', '7a7ceaac87a4fd518a3ae09ac5bff63611627d9ef9dec5a8c5769323a2355df0', '["read","write","approvals","terminal","admin"]', NULL, 1750000300, NULL);
INSERT INTO sessions VALUES ('old desktop', 'main', 'Conversation-1', '', '', 'full');
INSERT INTO sessions VALUES ('old desktop', 'subagent:x', '', 'first-prompt', 'agent:old desktop:main', '');
PRAGMA user_version = 3;
