// A back-fill can take minutes, and comes to the conversation in use last.
import { mkdirSync, utimesSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { AGENTS, agentNamed } from "../../../hook/agents/index.ts";
import { Backfill, findHistory } from "../../../hook/sync/backfill.ts";
import { homeAt } from "../../../hook/system/home.ts";
import { homeOf, turnNumber } from "../agents/home.ts";

const WITH_HISTORY = AGENTS.filter(({ history }) => history).map(({ name }) => name);

test.each(WITH_HISTORY)("a pause that begins while a back-fill runs keeps back a turn of %s", async (agent) => {
  const { path, write } = homeOf(agent);
  const [home, config] = [homeAt(path), { url: "http://127.0.0.1:1", exclude: [], agents: {} }];
  write([turnNumber(1)], { conversation: "old" });
  write([turnNumber(2)], { conversation: "in-use" });
  const { conversations } = findHistory(home, config, [agentNamed(agent)]);
  // Both were last written long ago when they were listed.
  for (const source of conversations.flatMap(({ sources }) => sources)) source.modifiedAt = turnNumber(3).at;
  conversations.sort((a, b) => Number(a.id === "in-use") - Number(b.id === "in-use"));
  const backfill = new Backfill(home, config, { since: 0, fillsOnlyUntil: 0, again: false });
  const details = backfill.details(conversations);
  expect((await details.next()).value.transcript.prompts).toEqual(["Question 1"]);

  // Cursor names only a turn's minute, which begins before this pause.
  const pausedAt = Math.floor(Date.now() / 60_000) * 60_000 - 50_000;
  mkdirSync(dirname(home.paused), { recursive: true });
  writeFileSync(home.paused, "");
  utimesSync(home.paused, new Date(pausedAt), new Date(pausedAt));
  write([turnNumber(2), turnNumber(3, { at: pausedAt + 10_000, prompt: "Private" })], { conversation: "in-use" });
  expect(JSON.stringify(await Array.fromAsync(details))).not.toContain("Private");
  expect(backfill.tally.paused).toBe(1);
});
