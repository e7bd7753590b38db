// What holds for every agent's reader, in today's format and in the one before.
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { runs } from "../../support/runs.ts";
import { CALL, CWD, jsonLines, PRIVATE } from "../../support/transcript-records.ts";
import { turnWriter } from "../../support/transcripts.ts";
import { answersOf, homeOf, turnNumber } from "./home.ts";

const FORMATS = [
  ...["claude-code", "codex", "gemini", "cursor", "copilot", "pi"].flatMap((agent) =>
    [false, true].map((isOld) => ({ agent, isOld })),
  ),
  { agent: "qwen", isOld: false },
];

const WORK = turnNumber(1, {
  prompt: 'Fix "it"\n\n为什么 <b>',
  steps: [
    { text: "Looking.", read: "a.ts" },
    { edit: "b.ts" },
    { text: "One more.", edit: "c.ts", fails: true, output: PRIVATE.repeat(500) },
    { text: "Done." },
  ],
});

describe.each(FORMATS)("$agent, old format: $isOld", ({ agent, isOld }) => {
  const isCursor = agent === "cursor";

  it("gives a whole turn, and none of what is private", () => {
    const home = homeOf(agent);
    const { name: path } = home.write([WORK, turnNumber(2, { end: "error" })], { isOld });
    const turns = home.turns();
    const [turn] = turns;
    expect(turn).toMatchObject({ agent, conversation_id: "conversation-1", origin: "user", prompts: [WORK.prompt] });
    expect(turn).toMatchObject({ stop_status: "completed", finished: true, copied: false });
    expect(turn.messages.map(({ text }) => text)).toEqual(["Looking.", "One more.", "Done."]);
    expect(answersOf(turn)).toEqual(["Done."]);
    expect(turn.hooks_know_id).toBe(agent === "codex" || agent === "pi" || (agent === "claude-code" && !isOld));
    // Cursor does not record that an edit failed.
    expect(turn.files_edited).toEqual([`${CWD}/b.ts`, ...(isCursor ? [`${CWD}/c.ts`] : [])]);
    expect(turn.tool_calls.map(({ failed }) => failed)).toEqual([false, false, !isCursor]);
    if (!isCursor) {
      expect(turn).toMatchObject({
        generation_id: agent === "pi" ? `conversation-1@${WORK.at}` : WORK.id,
        cwd: CWD,
        model: expect.any(String),
      });
      expect(turn.usage).toMatchObject(
        Object.fromEntries(Object.entries(CALL).map(([name, count]) => [name, 4 * count])),
      );
      expect(turn.tool_calls.every(({ duration_ms }) => duration_ms > 0)).toBe(true);
    }
    expect(readFileSync(path, "utf8")).toContain(PRIVATE);
    expect(JSON.stringify(home.readings())).not.toContain(PRIVATE);
  });

  it.skipIf(isCursor && isOld).each(["aborted", "error"])("gives no answer for a turn that ends with %s", (end) => {
    const home = homeOf(agent);
    home.write([turnNumber(1, { steps: [{ text: "Starting.", edit: "a.ts" }], end }), turnNumber(2)], { isOld });
    expect(home.finishedTurns().map((turn) => [turn.stop_status, answersOf(turn)])).toMatchObject([
      [end, []],
      { 1: ["Answer 2"] },
    ]);
  });

  it("reads from any turn's cursor what it does from the start, unless the file was rewritten", () => {
    const home = homeOf(agent);
    const written = Array.from({ length: 12 }, turnWriter(7)).map((turn, n) => ({ ...turn, prompt: `Again ${n % 2}` }));
    const transcript = home.write(written, { isOld });
    const withoutCursors = ({ turns }) => turns.map(({ cursor, ...turn }) => turn);
    const whole = home.read(transcript);
    expect(new Set(whole.turns.map(({ generation_id }) => generation_id)).size).toBe(12);
    // One JSON document can be read only whole.
    if (transcript.name.endsWith(".json")) return;
    for (const [n, { cursor }] of whole.turns.entries()) {
      expect(JSON.stringify(cursor)).not.toContain("Again");
      const saved = JSON.parse(JSON.stringify(cursor));
      expect(withoutCursors(home.read(transcript, saved))).toEqual(withoutCursors(whole).slice(n));
    }
    home.write(written.slice(1), { isOld });
    expect(home.read(transcript, whole.turns[5].cursor).turns).toHaveLength(11);
  });

  it("never gives one question the next one's answer, whichever line is torn", () => {
    const home = homeOf(agent);
    const transcript = home.write(
      [1, 2, 3].map((n) => turnNumber(n)),
      { isOld },
    );
    if (transcript.name.endsWith(".json")) return;
    const lines = readFileSync(transcript.name, "utf8").split(/(?<=\n)/);
    for (const [torn, line] of lines.entries()) {
      for (const rest of [line.slice(0, 12), line.slice(0, -20), `${line.slice(0, -20)}\n`]) {
        writeFileSync(transcript.name, lines.with(torn, rest).join(""));
        const { turns } = home.read(transcript);
        expect(turns.length).toBeGreaterThanOrEqual(2);
        for (const { prompts, messages } of turns) {
          const numbers = [...prompts, ...messages.map(({ text }) => text)].map((text) => text.at(-1));
          expect(new Set(numbers).size, `line ${torn} as ${rest}`).toBeLessThanOrEqual(1);
        }
      }
    }
  });

  it("keeps the ids and reports nothing wrong, wherever the file is cut off", () => {
    const home = homeOf(agent);
    const transcript = home.write([WORK, turnNumber(2)], { isOld });
    const whole = readFileSync(transcript.name);
    const ids = home.turns().map(({ generation_id }) => generation_id);
    for (let length = 400; length < whole.length; length += 431) {
      writeFileSync(transcript.name, whole.subarray(0, length));
      const { turns, problem, omissions } = home.read(transcript);
      expect(turns.map(({ generation_id }) => generation_id)).toEqual(ids.slice(0, turns.length));
      expect([problem, omissions]).toEqual([null, []]);
    }
  });

  it("reports a file in another format", () => {
    const home = homeOf(agent);
    const { name: path } = home.write([], { isOld });
    if (path.endsWith(".json")) writeFileSync(path, "{");
    appendFileSync(path, '{"kind":"utterance","version":"9.0.0"}\nplain text\n');
    const agentVersion =
      {
        "claude-code": "9.0.0",
        qwen: "9.0.0",
        codex: isOld ? "0.123.0" : "0.177.3",
        copilot: isOld ? "1.0.60" : "1.0.102",
      }[agent] ?? null;
    expect(home.readings()).toMatchObject([{ problem: "not_understood", agentVersion }]);
  });

  it("survives any values in any fields, in any order", async () => {
    const home = homeOf(agent);
    const transcript = home.write([WORK, turnNumber(2, { end: "aborted" })], { isOld });
    const text = readFileSync(transcript.name, "utf8");
    const records = transcript.name.endsWith(".json")
      ? JSON.parse(text).messages
      : text.trim().split("\n").map(JSON.parse);
    const odd = fc.oneof(
      fc.jsonValue({ maxDepth: 2 }),
      fc.constantFrom({ toString: 1 }, [null], "", -1, 1e308, "+275760-09-13T00:00:00Z"),
    );
    const changes = fc.array(fc.tuple(fc.nat(600), odd), { maxLength: 60, size: "max" });
    const order = fc.oneof(fc.constant(records), fc.shuffledSubarray(records));
    const property = fc.property(order, changes, fc.boolean(), (chosen, list, isSubagent) => {
      const replacements = new Map(list);
      let place = 0;
      const damaged = JSON.parse(JSON.stringify(chosen), (key, value) =>
        replacements.has(++place) && !/^\d*$/.test(key) ? replacements.get(place) : value,
      );
      const isDocument = transcript.name.endsWith(".json");
      writeFileSync(transcript.name, isDocument ? JSON.stringify({ messages: damaged }) : jsonLines(damaged));
      const { turns, problem } = home.read({ ...transcript, isSubagent });
      // That is what an exception in the reader becomes.
      expect(problem).not.toBe("unreadable");
      for (const turn of turns) {
        expect(turn.generation_id).toMatch(/^.{1,256}$/s);
        expect(Object.values(turn.usage ?? {}).every((count) => count === null || Number.isSafeInteger(count))).toBe(
          true,
        );
        expect(turn.messages.every(({ iteration }) => iteration < turn.iterations.length)).toBe(true);
      }
    });
    await fc.assert(property, { seed: 13, numRuns: runs(150) });
  });

  it("survives any bytes in the file", async () => {
    const home = homeOf(agent);
    const transcript = home.write([WORK], { isOld });
    const whole = readFileSync(transcript.name);
    const noise = fc.oneof(
      fc.uint8Array(),
      fc.constantFrom("\n", '"', "\\", "}]", "[".repeat(20_000)).map(Buffer.from),
    );
    const property = fc.property(fc.nat(whole.length), fc.nat(2000), noise, (at, lost, bytes) => {
      writeFileSync(transcript.name, Buffer.concat([whole.subarray(0, at), bytes, whole.subarray(at + lost)]));
      expect([null, "not_understood"]).toContain(home.read(transcript).problem);
    });
    await fc.assert(property, { seed: 13, numRuns: runs(60) });
  });
});

it.each(FORMATS.filter(({ agent }) => agent !== "gemini" && agent !== "cursor"))(
  "$agent gives each iteration of a stop hook's loop, old format: $isOld",
  ({ agent, isOld }) => {
    const home = homeOf(agent);
    const again = { text: "Not yet.", sentBack: true };
    home.write(
      [
        turnNumber(1, {
          steps: [{ edit: "a.ts" }, again, again, { text: "Trying.", edit: "b.ts" }, { text: "Green." }],
        }),
      ],
      { isOld },
    );
    const [turn, ...others] = home.finishedTurns();
    expect(others).toEqual([]);
    expect(answersOf(turn)).toEqual(["Not yet.", "Not yet.", "Green."]);
    expect(turn.messages.map(({ iteration }) => iteration)).toEqual([0, 1, 2, 2]);
    expect(turn.iterations).toMatchObject([
      { usage: { output_tokens: 100 }, files_edited: [`${CWD}/a.ts`] },
      { usage: { output_tokens: 50 }, files_edited: [] },
      { usage: { output_tokens: 100 }, files_edited: [`${CWD}/b.ts`] },
    ]);
    expect(JSON.stringify(turn)).not.toContain(PRIVATE);
  },
);

it.each(["claude-code", "gemini", "pi", "qwen"])("%s notes a pasted image, and keeps none of it", (agent) => {
  const home = homeOf(agent);
  home.write([turnNumber(1, { prompt: null })]);
  expect(home.turns()).toMatchObject([
    { origin: "user", prompts: [], attachments: [{ type: "image", file_path: null }] },
  ]);
  expect(JSON.stringify(home.readings())).not.toContain(PRIVATE);
});
