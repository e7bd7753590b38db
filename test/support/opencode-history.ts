// OpenCode's history, from the turns that transcript-records.ts describes: in its database, or with `isOld` in files.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { CWD, clockFrom, outputOf, PRIVATE } from "./transcript-records.ts";

const TABLES = `
  PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; PRAGMA busy_timeout = 5000;
  CREATE TABLE IF NOT EXISTS session (id PRIMARY KEY, parent_id, directory, version, time_created);
  CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, time_updated, data);
  CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, data);`;

/** Each message has its `parts`. A turn's own `messages` take the place of those that would be made. */
export function openCodeMessages(turn, cwd = CWD) {
  const tick = clockFrom(turn.at);
  const now = () => Date.parse(tick());
  const prompt = (id, ...parts) => ({ id, role: "user", time: { created: now() }, parts });
  const messages = [
    prompt(turn.id, { type: "text", text: turn.prompt }, { type: "text", text: PRIVATE, synthetic: true }),
  ];
  const reply = (fields, parts = () => []) => {
    const [id, created] = [`${turn.id}_${messages.length}`, now()];
    const about = { role: "assistant", modelID: "claude-sonnet-4-5", providerID: "anthropic" };
    messages.push({ id, ...about, ...fields, parts: parts(), time: { created, completed: now() } });
  };
  for (const step of turn.steps) {
    const path = step.read ?? step.edit;
    const tokens = { input: 30, output: 43, reasoning: 7, cache: { read: 1000, write: 100 } };
    const state = {
      status: step.fails ? "error" : "completed",
      input: { filePath: `${cwd}/${path}`, content: PRIVATE },
      output: outputOf(step),
    };
    reply({ tokens, cost: 0.01, finish: path ? "tool-calls" : "stop" }, () => [
      { type: "reasoning", text: PRIVATE },
      { type: "text", text: step.text ?? "" },
      { type: "patch", files: [`${cwd}/by-a-subagent`] },
      ...(path
        ? [
            {
              type: "tool",
              tool: step.edit ? "write" : "read",
              state: { ...state, time: { start: now(), end: now() } },
            },
          ]
        : []),
    ]);
    const followUp = { type: "text", text: PRIVATE, metadata: { turnlog: "follow_up" } };
    if (step.sentBack) messages.push(prompt(`${turn.id}_${messages.length}`, followUp));
  }
  if (turn.end) reply({ error: { name: turn.end === "aborted" ? "MessageAbortedError" : "APIError", data: PRIVATE } });
  return messages;
}

export function writeOpenCode(home, turns, { conversation: id, cwd, isOld = false, parentID = null, created = 1 }) {
  const folder = join(home, ".local/share/opencode");
  const messages = turns.flatMap((turn) => turn.messages ?? openCodeMessages(turn, cwd));
  if (isOld) {
    const put = (path, value) => {
      mkdirSync(dirname(join(folder, "storage", path)), { recursive: true });
      writeFileSync(join(folder, "storage", `${path}.json`), JSON.stringify(value));
    };
    put(`session/shop/${id}`, { id, parentID, directory: cwd, version: "1.1.53", time: { created } });
    for (const { parts, ...message } of messages) {
      put(`message/${id}/${message.id}`, message);
      for (const [index, part] of parts.entries()) put(`part/${message.id}/${message.id}_${index}`, part);
    }
    return { path: join(folder, "storage/message", id) };
  }
  mkdirSync(folder, { recursive: true });
  const database = new DatabaseSync(join(folder, "opencode.db"));
  database.exec(TABLES);
  const put = (table, ...row) =>
    database.prepare(`INSERT OR REPLACE INTO ${table} VALUES (${row.map(() => "?")})`).run(...row);
  put("session", id, parentID, cwd, "1.19.5", created);
  for (const { id: messageId, parts, ...data } of messages) {
    put("message", messageId, id, data.time.created, data.time.completed ?? data.time.created, JSON.stringify(data));
    for (const [index, part] of parts.entries()) put("part", `${messageId}_${index}`, messageId, JSON.stringify(part));
  }
  database.close();
  return { path: join(folder, "opencode.db") };
}
