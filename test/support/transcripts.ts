// Puts made-up transcripts into a home, where each agent would keep them.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { proseWriter } from "../bench/support/prose.ts";
import { copilotHeader, copilotRecords, piHeader, piRecords, qwenRecords } from "./more-records.ts";
import { writeOpenCode } from "./opencode-history.ts";
import { seededRandom } from "./random.ts";
import {
  CWD,
  claudeCodeRecords,
  codexHeader,
  codexRecords,
  cursorRecords,
  geminiHeader,
  geminiRecords,
  jsonLines,
  PRIVATE,
} from "./transcript-records.ts";

const slugOf = (cwd) => cwd.replace(/[^a-z\d]/gi, "-");

const AGENTS = {
  "claude-code": {
    path: ({ conversation, cwd }) => `.claude/projects/${slugOf(cwd)}/${conversation}.jsonl`,
    records: claudeCodeRecords,
  },
  codex: {
    path: ({ conversation }) => `.codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-${conversation}.jsonl`,
    header: codexHeader,
    records: codexRecords,
  },
  gemini: {
    path: ({ conversation, cwd, isOld }) =>
      `.gemini/tmp/${slugOf(cwd).slice(1)}/chats/session-${conversation}.json${isOld ? "" : "l"}`,
    header: geminiHeader,
    records: geminiRecords,
  },
  cursor: {
    path: ({ conversation: id, cwd }) => `.cursor/projects/${slugOf(cwd).slice(1)}/agent-transcripts/${id}/${id}.jsonl`,
    records: cursorRecords,
  },
  copilot: {
    path: ({ conversation }) => `.copilot/session-state/${conversation}/events.jsonl`,
    header: copilotHeader,
    records: copilotRecords,
  },
  pi: {
    path: ({ conversation }) => `.pi/agent/sessions/--shop--/2026-01-01T00-00-00-000Z_${conversation}.jsonl`,
    header: piHeader,
    records: piRecords,
  },
  qwen: {
    path: ({ conversation, cwd }) => `.qwen/projects/${slugOf(cwd)}/chats/${conversation}.jsonl`,
    records: qwenRecords,
  },
};

export function writeInto(home, path, content) {
  mkdirSync(dirname(join(home, path)), { recursive: true });
  writeFileSync(join(home, path), content);
  return join(home, path);
}

/** Writes one conversation, and gives its file's path and size. transcript-records.ts says what a turn is. */
export function writeTranscript(home, agent, turns, options = {}) {
  const session = { conversation: "conversation-1", cwd: CWD, ...options };
  if (agent === "opencode") return writeOpenCode(home, turns, session);
  const { path, header, records } = AGENTS[agent];
  const all = [...(header ? [header(session)] : []), ...turns.flatMap((turn) => records(turn, session))];
  const isDocument = path(session).endsWith(".json");
  const text = isDocument ? JSON.stringify({ ...all[0], messages: all.slice(1) }, null, 2) : jsonLines(all);
  if (agent === "gemini") writeInto(home, join(path(session), "../../.project_root"), session.cwd);
  return { path: writeInto(home, path(session), text), bytes: Buffer.byteLength(text) };
}

/** Gives a function that makes the next turn: a few tool calls in most and dozens in some, with code as their output. */
export function turnWriter(seed, start = Date.parse("2026-01-05T09:00:00Z")) {
  const random = seededRandom(seed);
  const prose = proseWriter(seed);
  const code = Array.from(
    { length: 2000 },
    (_, line) => `${line}\tconst ${prose(1)} = call("${prose(3)}", { ${prose(1)} });`,
  ).join("\n");
  const hex = (digits) => Array.from({ length: digits }, () => random.below(16).toString(16)).join("");
  const between = (least, most) => Math.floor(least * (most / least) ** random.next());
  const toolStep = () => ({
    text: random.chance(0.35) ? prose(between(8, 60)) : undefined,
    [random.chance(0.25) ? "edit" : "read"]: `src/module-${random.below(200)}.ts`,
    fails: random.chance(0.05),
    output: PRIVATE + code.substr(random.below(50_000), between(100, 20_000)),
  });
  let at = start;
  return () => {
    at += 20_000 + random.below(120_000);
    const steps = [...Array.from({ length: between(1, 30) - 1 }, toolStep), { text: prose(between(20, 400)) }];
    const id = `${hex(8)}-${hex(4)}-4${hex(3)}-8${hex(3)}-${hex(12)}`;
    return { id, at, prompt: prose(between(5, 120)), steps, end: random.chance(0.04) ? "aborted" : undefined };
  };
}

/** Fills a home with about `bytes` of conversations in several projects, and says what a reader should find. */
export function writeHistory(home, { bytes, agents = ["claude-code"], seed = 1, start = undefined }) {
  const random = seededRandom(seed + 1);
  const nextTurn = turnWriter(seed, start);
  const written = { files: 0, bytes: 0, turns: 0, calls: 0 };
  while (written.bytes < bytes) {
    const turns = Array.from({ length: Math.ceil(80 ** random.next()) }, nextTurn);
    const session = { conversation: turns[0].id, cwd: `/home/dev/project-${random.below(12)}` };
    written.bytes += writeTranscript(home, agents[written.files++ % agents.length], turns, session).bytes;
    written.turns += turns.length;
    written.calls += turns.reduce((sum, { steps }) => sum + steps.length, 0);
  }
  return written;
}
