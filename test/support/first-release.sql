-- Times are milliseconds since 1970, in UTC. Triggers spell BEGIN and END in capitals, as remote D1 demands.

CREATE TABLE exchanges (
  -- started_at * 1024 plus a tie-breaker, so that the table and its search index are both in time order.
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  -- Changes with each write. A writer that finds another than it read merges again.
  revision TEXT NOT NULL,
  started_at INTEGER NOT NULL,
  ended_at INTEGER NOT NULL,
  status TEXT NOT NULL,
  agent TEXT NOT NULL,
  conversation_id TEXT,
  user TEXT,
  model TEXT,
  project TEXT,
  stop_status TEXT,
  loop_count INTEGER,
  input_tokens INTEGER NOT NULL,
  output_tokens INTEGER NOT NULL,
  cache_read_tokens INTEGER NOT NULL,
  cache_write_tokens INTEGER NOT NULL,
  files_edited INTEGER NOT NULL,
  -- A digest of the response without digits and spacing, by which a stalled loop shows.
  response_shape TEXT,
  -- About the row's size as JSON, so that a page can be cut before it is read.
  bytes INTEGER NOT NULL,
  -- The long columns come last: SQLite reads a row from its start.
  -- JSON: all of the turn but its texts, in the form that merges. The columns above are derived from it.
  ledger TEXT NOT NULL,
  prompt TEXT,
  response TEXT
) STRICT;

CREATE INDEX exchanges_by_conversation ON exchanges (conversation_id);

-- Keeps no copy of the text. The Worker folds case and accents beyond ASCII before indexing.
-- `facets` has a token for each filter's value, so that any mix of words and filters is one index walk.
CREATE VIRTUAL TABLE search USING fts5 (
  prompt, response, identifier_parts, facets,
  content = '', contentless_delete = 1, tokenize = 'ascii'
);

-- Delegations and loop decisions.
CREATE TABLE notes (
  id TEXT PRIMARY KEY,
  type TEXT NOT NULL,
  conversation_id TEXT NOT NULL,
  exchange_id TEXT,
  agent TEXT NOT NULL,
  user TEXT,
  at INTEGER NOT NULL,
  bytes INTEGER NOT NULL,
  body TEXT NOT NULL
) STRICT;

CREATE INDEX notes_by_conversation ON notes (conversation_id, at);
CREATE INDEX notes_by_user ON notes (user, at);
CREATE INDEX notes_by_time ON notes (at, id);

-- `subject` is an exchange's or note's id, or a digest of a user or conversation, so no name outlives its erasure.
-- A digest with a time after it stands for a conversation's delegations from that time on.
-- What concerns a subject and started at or before `through` is refused.
CREATE TABLE erasures (
  subject TEXT PRIMARY KEY,
  through INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- Running totals at three grains, so that no question reads the exchanges of more than two part-days:
-- 'day' by day alone, 'all' by everything but the day, and 'cell' by both. '' stands for unknown or for any.
CREATE TABLE totals (
  grain TEXT NOT NULL,
  day INTEGER NOT NULL,
  user TEXT NOT NULL,
  model TEXT NOT NULL,
  project TEXT NOT NULL,
  agent TEXT NOT NULL,
  exchanges INTEGER NOT NULL,
  input_tokens INTEGER NOT NULL,
  output_tokens INTEGER NOT NULL,
  cache_read_tokens INTEGER NOT NULL,
  cache_write_tokens INTEGER NOT NULL,
  PRIMARY KEY (grain, day, user, model, project, agent)
) STRICT, WITHOUT ROWID;

-- A row for each user in a conversation, so that a personal token learns nothing of the others' turns.
CREATE TABLE conversations (
  id TEXT NOT NULL,
  user TEXT NOT NULL,
  last_seq INTEGER NOT NULL,
  exchanges INTEGER NOT NULL,
  input_tokens INTEGER NOT NULL,
  output_tokens INTEGER NOT NULL,
  PRIMARY KEY (id, user)
) STRICT, WITHOUT ROWID;

CREATE INDEX conversations_by_time ON conversations (last_seq);
CREATE INDEX conversations_by_user ON conversations (user, last_seq);

-- SQLite has no procedures. Inserting into this view adds an exchange to the two tables above, or with
-- sign -1 takes it out.
CREATE VIEW tally (sign, seq, day, conversation_id, user, model, project, agent, input, output, cache_read, cache_write)
AS SELECT 0, 0, 0, '', '', '', '', '', 0, 0, 0, 0 WHERE 0;

CREATE TRIGGER tally_insert INSTEAD OF INSERT ON tally
BEGIN
  INSERT INTO totals VALUES
    ('day', NEW.day, '', '', '', '',
      NEW.sign, NEW.sign * NEW.input, NEW.sign * NEW.output, NEW.sign * NEW.cache_read, NEW.sign * NEW.cache_write),
    ('all', 0, NEW.user, NEW.model, NEW.project, NEW.agent,
      NEW.sign, NEW.sign * NEW.input, NEW.sign * NEW.output, NEW.sign * NEW.cache_read, NEW.sign * NEW.cache_write),
    ('cell', NEW.day, NEW.user, NEW.model, NEW.project, NEW.agent,
      NEW.sign, NEW.sign * NEW.input, NEW.sign * NEW.output, NEW.sign * NEW.cache_read, NEW.sign * NEW.cache_write)
  ON CONFLICT DO UPDATE SET
    exchanges = exchanges + excluded.exchanges,
    input_tokens = input_tokens + excluded.input_tokens,
    output_tokens = output_tokens + excluded.output_tokens,
    cache_read_tokens = cache_read_tokens + excluded.cache_read_tokens,
    cache_write_tokens = cache_write_tokens + excluded.cache_write_tokens;

  INSERT INTO conversations
  SELECT NEW.conversation_id, NEW.user, NEW.seq, NEW.sign, NEW.sign * NEW.input, NEW.sign * NEW.output
  WHERE NEW.conversation_id IS NOT NULL
  ON CONFLICT (id, user) DO UPDATE SET
    last_seq = max(last_seq, excluded.last_seq),
    exchanges = exchanges + excluded.exchanges,
    input_tokens = input_tokens + excluded.input_tokens,
    output_tokens = output_tokens + excluded.output_tokens;
END;

CREATE TRIGGER totals_emptied AFTER UPDATE ON totals WHEN NEW.exchanges = 0
BEGIN
  DELETE FROM totals
  WHERE (grain, day, user, model, project, agent) = (NEW.grain, NEW.day, NEW.user, NEW.model, NEW.project, NEW.agent);
END;

CREATE TRIGGER conversation_shrunk AFTER UPDATE OF exchanges ON conversations WHEN NEW.exchanges < OLD.exchanges
BEGIN
  DELETE FROM conversations WHERE id = NEW.id AND user = NEW.user AND exchanges = 0;
  UPDATE conversations
  SET last_seq = coalesce(
    (SELECT seq FROM exchanges WHERE conversation_id = NEW.id AND coalesce(user, '') = NEW.user ORDER BY seq DESC LIMIT 1),
    last_seq)
  WHERE id = NEW.id AND user = NEW.user
    AND NOT EXISTS (SELECT 1 FROM exchanges WHERE seq = last_seq AND conversation_id = NEW.id AND coalesce(user, '') = NEW.user);
END;

CREATE TRIGGER exchange_inserted AFTER INSERT ON exchanges
BEGIN
  INSERT INTO tally VALUES (1, NEW.seq, NEW.started_at / 86400000, NEW.conversation_id,
    coalesce(NEW.user, ''), coalesce(NEW.model, ''), coalesce(NEW.project, ''), NEW.agent,
    NEW.input_tokens, NEW.output_tokens, NEW.cache_read_tokens, NEW.cache_write_tokens);
END;

CREATE TRIGGER exchange_changed
AFTER UPDATE OF seq, conversation_id, user, model, project,
  input_tokens, output_tokens, cache_read_tokens, cache_write_tokens ON exchanges
WHEN (OLD.seq, OLD.conversation_id, OLD.user, OLD.model, OLD.project,
    OLD.input_tokens, OLD.output_tokens, OLD.cache_read_tokens, OLD.cache_write_tokens)
  IS NOT (NEW.seq, NEW.conversation_id, NEW.user, NEW.model, NEW.project,
    NEW.input_tokens, NEW.output_tokens, NEW.cache_read_tokens, NEW.cache_write_tokens)
BEGIN
  DELETE FROM search WHERE rowid = OLD.seq AND OLD.seq <> NEW.seq;
  INSERT INTO tally VALUES (-1, OLD.seq, OLD.started_at / 86400000, OLD.conversation_id,
    coalesce(OLD.user, ''), coalesce(OLD.model, ''), coalesce(OLD.project, ''), OLD.agent,
    OLD.input_tokens, OLD.output_tokens, OLD.cache_read_tokens, OLD.cache_write_tokens);
  INSERT INTO tally VALUES (1, NEW.seq, NEW.started_at / 86400000, NEW.conversation_id,
    coalesce(NEW.user, ''), coalesce(NEW.model, ''), coalesce(NEW.project, ''), NEW.agent,
    NEW.input_tokens, NEW.output_tokens, NEW.cache_read_tokens, NEW.cache_write_tokens);
END;

CREATE TRIGGER exchange_deleted AFTER DELETE ON exchanges
BEGIN
  DELETE FROM search WHERE rowid = OLD.seq;
  INSERT INTO tally VALUES (-1, OLD.seq, OLD.started_at / 86400000, OLD.conversation_id,
    coalesce(OLD.user, ''), coalesce(OLD.model, ''), coalesce(OLD.project, ''), OLD.agent,
    OLD.input_tokens, OLD.output_tokens, OLD.cache_read_tokens, OLD.cache_write_tokens);
END;
