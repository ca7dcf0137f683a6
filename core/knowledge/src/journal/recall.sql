-- The folder that a conversation works in. Worktrees share one journal.
ALTER TABLE sessions ADD COLUMN checkout TEXT;
CREATE INDEX sessions_by_time ON sessions (updated_at);

-- These kinds repeat turns, or name words of a prompt as their reason.
DROP TRIGGER forget_injections;
CREATE TRIGGER forget_injections AFTER DELETE ON turns BEGIN
    DELETE FROM injections WHERE kind IN ('handoff', 'prompt', 'conversation', 'commit');
END;

-- The pages that were written through ctx while a turn ran, as paths from the project's root.
CREATE TABLE page_writes (
    turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    path TEXT NOT NULL,
    PRIMARY KEY (turn, path)
) WITHOUT ROWID;
