import type { Cost } from "../../../schema/cost.ts";
import type { Tokens } from "../../core/costs/charges.ts";
import type { TurnOutline } from "../../core/loops/find.ts";
import type { Pairing } from "../../core/twins/sketch.ts";
import { ERASURES_TABLE } from "../erasure-table.ts";
import { RESERVE_TABLE } from "../sqlite.ts";

/** A row of `exchanges`. */
export type Row = Omit<TurnOutline, keyof Cost> &
  Tokens & {
    seq: number;
    model: string | null;
    project: string | null;
    repo: string | null;
    branch: string | null;
    with_usage: number;
    charges: string | null;
    bytes: number;
    prompt: number | null;
    commentary: number | null;
    response: number | null;
    ledger: ArrayBuffer;
    pairing: Pairing | null;
    history_id: string | null;
    twin: string | null;
  };

/** A volume's tables. Times are milliseconds since 1970. Each release that changes them adds one migration. */
export const MIGRATIONS = [
  `CREATE TABLE exchanges (
     seq INTEGER PRIMARY KEY,
     id TEXT NOT NULL UNIQUE,
     started_at INTEGER NOT NULL,
     ended_at INTEGER NOT NULL,
     status TEXT NOT NULL,
     agent TEXT NOT NULL,
     conversation_id TEXT,
     user TEXT,
     model TEXT,
     project TEXT,
     repo TEXT,
     origin TEXT NOT NULL,
     stop_status TEXT,
     loop_count INTEGER,
     input_tokens INTEGER NOT NULL,
     output_tokens INTEGER NOT NULL,
     cache_read_tokens INTEGER NOT NULL,
     cache_write_tokens INTEGER NOT NULL,
     cache_write_1h_tokens INTEGER NOT NULL,
     uncached_tokens INTEGER NOT NULL,
     with_usage INTEGER NOT NULL,
     files_edited INTEGER NOT NULL,
     -- These three are what loops are found by: see TurnOutline.
     response_shape TEXT,
     prompt_digest TEXT,
     iterations INTEGER NOT NULL,
     -- About the exchange's size as JSON, so that a page can be cut before it is read.
     bytes INTEGER NOT NULL,
     -- Rows of texts.
     prompt INTEGER,
     commentary INTEGER,
     response INTEGER,
     -- All of the turn but its texts, in the form that merges, as deflated JSON. The other columns are derived from it.
     ledger BLOB NOT NULL
   ) STRICT;
   CREATE INDEX exchanges_by_conversation ON exchanges (conversation_id);

   -- Apart from the exchanges, so that those stay narrow to scan, and a stop or an edit rewrites no text.
   CREATE TABLE texts (id INTEGER PRIMARY KEY, deflated BLOB NOT NULL) STRICT;

   -- Its row numbers are the exchanges'. It keeps no copy of the text.
   CREATE VIRTUAL TABLE search USING fts5 (document, content = '', contentless_delete = 1, tokenize = 'ascii');

   -- Delegations, loop decisions, follow-ups and interruptions, found by the subjects under which they are erased.
   CREATE TABLE notes (
     id TEXT PRIMARY KEY,
     at INTEGER NOT NULL,
     type TEXT NOT NULL,
     agent TEXT NOT NULL,
     conversation_subject TEXT NOT NULL,
     user_subject TEXT,
     turn_subject TEXT NOT NULL,
     bytes INTEGER NOT NULL,
     deflated BLOB NOT NULL
   ) STRICT;
   CREATE INDEX notes_by_time ON notes (at, id);
   CREATE INDEX notes_by_conversation ON notes (conversation_subject, at);
   CREATE INDEX notes_by_user ON notes (user_subject, at);
   CREATE INDEX notes_by_turn ON notes (turn_subject);

   -- Running totals, which the next migration replaces.
   CREATE TABLE totals (
     grain TEXT NOT NULL,
     hour INTEGER NOT NULL,
     user TEXT NOT NULL,
     model TEXT NOT NULL,
     project TEXT NOT NULL,
     repo TEXT NOT NULL,
     agent TEXT NOT NULL,
     exchanges INTEGER NOT NULL,
     input_tokens INTEGER NOT NULL,
     output_tokens INTEGER NOT NULL,
     cache_read_tokens INTEGER NOT NULL,
     cache_write_tokens INTEGER NOT NULL,
     cache_write_1h_tokens INTEGER NOT NULL,
     uncached_tokens INTEGER NOT NULL,
     with_usage INTEGER NOT NULL,
     PRIMARY KEY (grain, hour, user, model, project, repo, agent)
   ) STRICT, WITHOUT ROWID;

   -- Each user's latest exchange in a conversation, so that a personal token learns nothing of the others' turns.
   CREATE TABLE conversations (
     id TEXT NOT NULL,
     user TEXT NOT NULL,
     last_seq INTEGER NOT NULL,
     PRIMARY KEY (id, user)
   ) STRICT, WITHOUT ROWID;
   CREATE INDEX conversations_by_time ON conversations (last_seq);
   CREATE INDEX conversations_by_user ON conversations (user, last_seq);

   ${ERASURES_TABLE} ${RESERVE_TABLE}`,
  `-- A Twin as JSON, and two of its fields. Null for an agent that has no twins, and in an older row until it is asked for.
   ALTER TABLE exchanges ADD COLUMN pairing TEXT;
   ALTER TABLE exchanges ADD COLUMN history_id TEXT;
   ALTER TABLE exchanges ADD COLUMN twin TEXT;

   -- When the user first wrote in the conversation. It is named after whoever did so first, whatever time their turns give.
   ALTER TABLE conversations ADD COLUMN joined_at INTEGER NOT NULL DEFAULT 0;

   -- The branch is null in an older row until that is upgraded. The charges are JSON: see chargesColumnOf.
   ALTER TABLE exchanges ADD COLUMN branch TEXT;
   ALTER TABLE exchanges ADD COLUMN charges TEXT;

   -- Running totals, as counting.ts describes them. An empty name stands for unknown, or for any. They start empty, with
   -- the mark at 0, and so are right at once. Upgrading the older rows then counts them, a step at a time.
   DROP TABLE totals;
   CREATE TABLE totals (
     grain TEXT NOT NULL,
     hour INTEGER NOT NULL,
     user TEXT NOT NULL,
     model TEXT NOT NULL,
     terms TEXT NOT NULL,
     project TEXT NOT NULL,
     repo TEXT NOT NULL,
     branch TEXT NOT NULL,
     agent TEXT NOT NULL,
     exchanges INTEGER NOT NULL,
     with_usage INTEGER NOT NULL,
     input_tokens INTEGER NOT NULL,
     uncached_tokens INTEGER NOT NULL,
     output_tokens INTEGER NOT NULL,
     cache_read_tokens INTEGER NOT NULL,
     cache_write_tokens INTEGER NOT NULL,
     cache_write_1h_tokens INTEGER NOT NULL,
     agent_nanos REAL NOT NULL,
     PRIMARY KEY (grain, hour, user, model, terms, project, repo, branch, agent)
   ) STRICT, WITHOUT ROWID;
   CREATE TABLE totals_mark (seq INTEGER NOT NULL) STRICT;
   INSERT INTO totals_mark VALUES (0);`,
];
