-- A database as the LiveAgent gateway leaves it: no user_version, one agent with a token of its
-- own (agt_ and 43 letters A), one that connected with the gateway token, and speech settings.
CREATE TABLE agents (
	agent_id TEXT PRIMARY KEY,
	name TEXT NOT NULL DEFAULT '' CHECK (length(name) <= 64),
	token_sha256 TEXT,
	created_at INTEGER NOT NULL,
	token_issued_at INTEGER,
	CHECK ((token_sha256 IS NULL AND token_issued_at IS NULL) OR (token_sha256 IS NOT NULL AND token_issued_at IS NOT NULL))
);
CREATE INDEX idx_agents_created_at_agent_id ON agents(created_at, agent_id);
CREATE TABLE stt_settings (config_id TEXT PRIMARY KEY, payload_json TEXT NOT NULL, updated_at INTEGER NOT NULL);
INSERT INTO agents VALUES ('agent-0f8fad5b-d9cb-469f-a165-70867728950e', '书房的电脑', 'a9f9bbc6150efe65628f552e9592415e67c97d308b2f5c3b0259d854560c0188', 1750000000, 1750000100);
INSERT INTO agents VALUES ('old desktop', '', NULL, 1740000000, NULL);
INSERT INTO stt_settings VALUES ('default', '{"enabled":true,"apiKey":"made-up"}', 1750000000000);
PRAGMA journal_mode = WAL;
