import { realpathSync } from "node:fs";
import { onTestFinished } from "vitest";
import { agentFolders, checkTranscript, findTranscripts, readHistory } from "../../../hook/transcripts/index.ts";
import { removeDir, scratchDir } from "../../support/server.ts";
import { jsonLines } from "../../support/transcript-records.ts";
import { writeInto, writeTranscript } from "../../support/transcripts.ts";

const START = Date.parse("2026-03-02T10:00:00Z");

/** The nth turn of a conversation, a minute after the one before. */
export function turnNumber(n, fields = {}) {
  return {
    id: `turn-${n}`,
    at: START + n * 60_000,
    prompt: `Question ${n}`,
    steps: [{ text: `Answer ${n}` }],
    ...fields,
  };
}

export const answersOf = (turn) => turn.messages.filter(({ ends_stop }) => ends_stop).map(({ text }) => text);

/** A scratch home with one agent's transcripts. It lasts for one test. */
export function homeOf(agent) {
  const path = realpathSync(scratchDir());
  onTestFinished(() => removeDir(path));
  const folders = agentFolders(agent, path, {});
  const check = (file) => checkTranscript(agent, file, folders);
  const history = () => [...readHistory(findTranscripts(agent, folders))];
  return {
    path,
    check,
    write: (turns, options) => check(writeTranscript(path, agent, turns, options).path),
    put: (file, content) => check(writeInto(path, file, Array.isArray(content) ? jsonLines(content) : content)),
    turns: () => history().flatMap(({ turn }) => turn ?? []),
    reports: () => history().flatMap(({ report }) => report ?? []),
  };
}
