-- What was put in front of an agent. A conversation is named as its agent names it, since the
-- first injection comes before the first turn.
CREATE TABLE injections (
    id INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    agent TEXT NOT NULL,
    session_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    -- 0 once the conversation was compacted, and so no longer holds it.
    held INTEGER NOT NULL DEFAULT 1,
    -- JSON: [{"path": …, "why": …}]
    reasons TEXT NOT NULL,
    text TEXT NOT NULL
);

CREATE INDEX injections_of_session ON injections (session_id, kind);

-- A handoff repeats turns, and the reason for a prompt's pages repeats some of its words.
CREATE TRIGGER forget_injections AFTER DELETE ON turns BEGIN
    DELETE FROM injections WHERE kind IN ('handoff', 'prompt');
END;
