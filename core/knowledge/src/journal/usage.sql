-- How often each page came up. Injections are kept only for a while, and these counts for good.
CREATE TABLE page_usage (
    path TEXT PRIMARY KEY,
    given INTEGER NOT NULL DEFAULT 0,
    read INTEGER NOT NULL DEFAULT 0,
    read_after_given INTEGER NOT NULL DEFAULT 0,
    -- When the page was last given, until it is read.
    unread_since INTEGER
) WITHOUT ROWID;

INSERT INTO page_usage (path, given)
SELECT value ->> 'path', count(*) FROM injections, json_each(reasons)
WHERE json_valid(reasons) AND value ->> 'path' GLOB '*.md' GROUP BY 1;
