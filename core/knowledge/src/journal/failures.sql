CREATE TABLE failures (
    id INTEGER PRIMARY KEY,
    command TEXT NOT NULL,
    agent TEXT NOT NULL,
    session_id TEXT NOT NULL,
    at INTEGER NOT NULL,
    exit_code INTEGER,
    output TEXT NOT NULL,
    remedy TEXT
);
CREATE INDEX failures_of_command ON failures (command);
CREATE INDEX failures_by_time ON failures (at);
