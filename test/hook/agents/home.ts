import { realpathSync } from "node:fs";
import { onTestFinished } from "vitest";
import { IDLE_MS } from "../../../hook/agents/history.ts";
import { agentNamed } from "../../../hook/agents/index.ts";
import { Backfill, findHistory } from "../../../hook/sync/backfill.ts";
import { homeAt } from "../../../hook/system/home.ts";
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

/** A scratch home with one agent's history, read in this process. It lasts for one test. */
export function homeOf(agent) {
  const path = realpathSync(scratchDir());
  onTestFinished(() => removeDir(path));
  const { history } = agentNamed(agent);
  const places = { home: path, env: {}, registered: [] };
  const read = (source, cursor = null, now = Date.now()) => history.read(source, cursor, now);
  const list = () => history.list(places);
  const sourceAt = (file) => list().sources.find(({ name }) => name === file);
  return {
    ...{ path, read, list },
    /** The sources that a hook's event with these paths leads to. */
    locate: (conversationId, ...paths) => history.locate(places, conversationId, paths),
    write: (turns, options) => sourceAt(writeTranscript(path, agent, turns, options).path),
    put: (file, content) => sourceAt(writeInto(path, file, Array.isArray(content) ? jsonLines(content) : content)),
    /** All that the reader finds, copies included. */
    turns: () => list().sources.flatMap((source) => read(source).turns),
    /** The same, once the agent has long stopped writing. */
    finishedTurns: () => list().sources.flatMap((source) => read(source, null, Date.now() + 2 * IDLE_MS).turns),
    readings: () => list().sources.map((source) => read(source)),
    /** The turns that a back-fill would send, and its tally. */
    async backfill({ exclude = [], ...options } = {}) {
      const [home, config] = [homeAt(path), { url: "http://127.0.0.1:1", exclude, agents: {} }];
      const backfill = new Backfill(home, config, { since: 0, fillsOnlyUntil: 0, again: false, ...options });
      const details = await Array.fromAsync(
        backfill.details(findHistory(home, config, [agentNamed(agent)]).conversations),
      );
      return { details, turns: details.map(({ transcript }) => transcript), tally: backfill.tally, backfill };
    },
  };
}
