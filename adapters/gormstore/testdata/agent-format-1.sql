-- An agent.db as format 1 wrote it. Every later Patchbay must read it: never edit this file.
CREATE TABLE agent_values (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE conversations (
	id TEXT PRIMARY KEY, title TEXT NOT NULL, workdir TEXT NOT NULL, model TEXT NOT NULL,
	message_count INTEGER NOT NULL, session TEXT NOT NULL,
	created_ms INTEGER NOT NULL, updated_ms INTEGER NOT NULL, pinned_ms INTEGER NOT NULL
);
CREATE INDEX conversations_in_order ON conversations (pinned_ms DESC, updated_ms DESC, id);
CREATE TABLE turns (
	run_id TEXT PRIMARY KEY,
	conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
	position INTEGER NOT NULL, message_id TEXT NOT NULL, started_ms INTEGER NOT NULL,
	model TEXT NOT NULL, outcome TEXT NOT NULL, prompt TEXT NOT NULL,
	UNIQUE (conversation_id, position)
);
CREATE TABLE turn_events (
	id INTEGER PRIMARY KEY, run_id TEXT NOT NULL REFERENCES turns ON DELETE CASCADE, events TEXT NOT NULL
);
CREATE INDEX turn_events_by_run ON turn_events (run_id);
CREATE TABLE runs (
	id TEXT PRIMARY KEY, client_request_id TEXT NOT NULL, conversation_id TEXT NOT NULL,
	phase TEXT NOT NULL, outcome TEXT NOT NULL, updated_ms INTEGER NOT NULL
);
CREATE INDEX runs_by_request ON runs (client_request_id);
CREATE TABLE queues (
	conversation_id TEXT PRIMARY KEY REFERENCES conversations ON DELETE CASCADE, queue TEXT NOT NULL
);
INSERT INTO agent_values VALUES ('id', 'agent-fixture'), ('settings', '{"customProviders":[{"id":"p","type":"codex","apiKey":"sk-1"}]}');
INSERT INTO conversations VALUES ('c', 'Title', '/work', '{"providerId":"p","providerType":"codex","name":"m"}', 5, 'session-1', 1000, 2000, 3000);
INSERT INTO turns VALUES
	('r1', 'c', 0, 'user-1', 1000, '{"providerId":"p","providerType":"codex","name":"m"}', '{"state":"failed","code":"provider_error","message":"no credit","cutShort":true}', 'first'),
	('r2', 'c', 4, 'user-2', 2000, '{"providerId":"p","providerType":"codex","name":"m"}', '{}', 'second');
INSERT INTO turn_events VALUES
	(1, 'r1', '[{"thinking":"hm"},{"call":{"id":"1","name":"Bash","arguments":{"command":"ls"},"approval":"ls"}},{"result":{"callId":"1","text":"denied","isError":true}},{"usage":{"input":1,"output":2,"cacheRead":3,"cacheWrite":4,"totalTokens":10}}]'),
	(2, 'r2', '[{"text":"Hel"}]'),
	(3, 'r2', '[{"text":"lo"}]');
INSERT INTO runs VALUES
	('r1', 'k1', 'c', 'ended', '{"state":"failed","code":"provider_error","message":"no credit"}', 1500),
	('r2', 'k2', 'c', 'running', '{}', 2000),
	('r3', 'k3', 'c', 'queued', '{}', 2500);
INSERT INTO queues VALUES ('c', '{"conversationId":"c","held":true,"items":[{"runId":"r3","clientRequestId":"k3","conversationId":"c","text":"third","model":{"providerId":"p","providerType":"codex","name":"m"},"workdir":"/work","replaces":{"segmentIndex":0,"messageIndex":4,"segmentId":"segment-0","messageId":"user-2","role":"user","contentHash":"h"},"receivedAt":"1970-01-01T00:00:02.5Z"}]}');
PRAGMA user_version = 1;
