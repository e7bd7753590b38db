import { utimesSync } from "node:fs";
// A back-fill against the real server, after hooks have captured a part of the same history.
import { afterAll, beforeAll, expect, test } from "vitest";
import { Laptop } from "../support/laptop.ts";
import { startWorker } from "../support/server.ts";
import { CALL, PRIVATE } from "../support/transcript-records.ts";
import { writeTranscript } from "../support/transcripts.ts";
import { turn } from "../support/turn.ts";

const START = Date.now() - 86_400_000;
const said = (agent, number) => ({
  id: `${agent}-${number}`,
  at: START + number * 600_000,
  prompt: "Go on",
  steps: [{ text: `Looking ${number}.`, edit: "a.ts" }, { text: "Done." }],
});
const stop = (ids) => [
  { ...ids, hook_event_name: "UserPromptSubmit", prompt: "Go on" },
  { ...ids, hook_event_name: "Stop", last_assistant_message: "Done." },
];
const HOOK_EVENTS = {
  "claude-code": ({ id }) => stop({ session_id: "claude-code", prompt_id: id }),
  codex: ({ id }) => stop({ session_id: "codex", turn_id: id }),
  gemini: ({ at }) => [
    {
      hook_event_name: "AfterAgent",
      session_id: "gemini",
      timestamp: new Date(at + 1000).toISOString(),
      prompt: "Go on",
      prompt_response: "Done.",
    },
  ],
  cursor: () => turn({ conversation_id: "cursor" }).pair("Go on", "Done."),
};

let server = null;
beforeAll(async () => {
  server = await startWorker();
});
afterAll(() => server.stop());

test.concurrent.for(Object.keys(HOOK_EVENTS))("%s: it fills, adds, and doubles nothing", async (agent, context) => {
  const laptop = await Laptop.installed(server, "--agent", "codex");
  context.onTestFinished(() => laptop.remove());
  const turns = [0, 1, 2].map((number) => said(agent, number));
  const headers = { "turnlog-captured-at": new Date(turns[1].at).toISOString() };
  for (const event of HOOK_EVENTS[agent](turns[1])) {
    expect((await server.call("POST", `/v1/events?agent=${agent}`, event, headers)).status).toBe(202);
  }
  writeTranscript(laptop.home, agent, turns, { conversation: agent });
  expect((await laptop.must("backfill")).stdout).toContain("2 new, 1 filled, 0 known");

  writeTranscript(laptop.home, agent, [...turns, said(agent, 3)], { conversation: agent });
  expect((await laptop.must("backfill")).stdout).toContain("1 new, 0 filled, 3 known");
  const stored = await server.list({ conversation_id: agent, status: "all", order: "asc" });
  expect(
    stored.map(({ prompt, commentary, response, usage }) => [prompt, commentary, response, usage?.input_tokens]),
  ).toEqual(
    [0, 1, 2, 3].map((number) => [
      "Go on",
      `Looking ${number}.`,
      "Done.",
      agent === "cursor" ? undefined : 2 * CALL.input_tokens,
    ]),
  );
  expect(JSON.stringify(stored)).not.toContain(PRIVATE);
});

test.concurrent("a turn that was sent while it ran ends with its real answer alone", async (context) => {
  const laptop = await Laptop.installed(server, "--agent", "codex");
  context.onTestFinished(() => laptop.remove());
  const running = { id: "running", at: Date.now() - 5000, prompt: "Go on", steps: [{ text: "Looking." }] };
  const options = { conversation: "running", isOld: true };
  writeTranscript(laptop.home, "claude-code", [running], options);
  await laptop.must("backfill");
  expect(await server.stored("running")).toMatchObject({ commentary: "Looking.", response: null });
  const steps = [{ text: "Looking.", read: "a.ts" }, { text: "Done." }];
  // This format does not mark a turn's end, so only a long silence does.
  const longAgo = new Date(Date.now() - 2 * 3_600_000);
  utimesSync(writeTranscript(laptop.home, "claude-code", [{ ...running, steps }], options).path, longAgo, longAgo);
  await laptop.must("backfill");
  expect(await server.list({ conversation_id: "running" })).toMatchObject([
    { commentary: "Looking.", response: "Done.", usage: { input_tokens: 2 * CALL.input_tokens } },
  ]);
});
