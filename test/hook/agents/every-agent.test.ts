// What holds for every agent's reader, in today's format and in the one before.
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readTurn, readTurns, readTurnsSince } from "../../../hook/transcripts/index.ts";
import { CALL, CWD, PRIVATE } from "../../support/transcript-records.ts";
import { turnWriter } from "../../support/transcripts.ts";
import { answersOf, homeOf, turnNumber } from "./home.ts";

const FORMATS = ["claude-code", "codex", "gemini", "cursor"].flatMap((agent) =>
  [false, true].map((isOld) => ({ agent, isOld })),
);

const WORK = turnNumber(1, {
  prompt: 'Fix "it"\n\n为什么 <b>',
  steps: [
    { text: "Looking.", read: "a.ts" },
    { edit: "b.ts" },
    { text: "One more.", edit: "c.ts", fails: true, output: PRIVATE.repeat(500) },
    { text: "Done." },
  ],
});

function drain(transcript) {
  const turns = readTurns(transcript);
  let step = turns.next();
  while (!step.done) step = turns.next();
  return step.value;
}

describe.each(FORMATS)("$agent, old format: $isOld", ({ agent, isOld }) => {
  const isCursor = agent === "cursor";

  it("gives a whole turn, and none of what is private", () => {
    const home = homeOf(agent);
    const { path } = home.write([WORK, turnNumber(2, { end: "error" })], { isOld });
    const turns = home.turns();
    const [turn] = turns;
    expect(turn).toMatchObject({ agent, conversation_id: "conversation-1", origin: "user", prompts: [WORK.prompt] });
    expect(turn).toMatchObject({ stop_status: "completed", finished: true, copied: false });
    expect(turn.messages.map(({ text }) => text)).toEqual(["Looking.", "One more.", "Done."]);
    expect(answersOf(turn)).toEqual(["Done."]);
    expect(turn.hooks_know_id).toBe(agent === "codex" || (agent === "claude-code" && !isOld));
    // Cursor does not record that an edit failed.
    expect(turn.files_edited).toEqual([`${CWD}/b.ts`, ...(isCursor ? [`${CWD}/c.ts`] : [])]);
    expect(turn.tool_calls.map(({ failed }) => failed)).toEqual([false, false, !isCursor]);
    if (!isCursor) {
      expect(turn).toMatchObject({ generation_id: WORK.id, cwd: CWD, model: expect.any(String) });
      expect(turn.usage).toMatchObject(
        Object.fromEntries(Object.entries(CALL).map(([name, count]) => [name, 4 * count])),
      );
      expect(turn.tool_calls.every(({ duration_ms }) => duration_ms > 0)).toBe(true);
    }
    expect(readFileSync(path, "utf8")).toContain(PRIVATE);
    expect(JSON.stringify([turns, home.reports()])).not.toContain(PRIVATE);
  });

  it.skipIf(isCursor && isOld).each(["aborted", "error"])("gives no answer for a turn that ends with %s", (end) => {
    const home = homeOf(agent);
    home.write([turnNumber(1, { steps: [{ text: "Starting.", edit: "a.ts" }], end }), turnNumber(2)], { isOld });
    expect(home.turns().map((turn) => [turn.stop_status, answersOf(turn)])).toMatchObject([
      [end, []],
      { 1: ["Answer 2"] },
    ]);
  });

  it("reads any turn from the end as it does from the start", () => {
    const home = homeOf(agent);
    const padding = isCursor ? "and so on ".repeat(2000) : "";
    const written = Array.from({ length: 40 }, turnWriter(7)).map((turn, n) => ({
      ...turn,
      prompt: `Again ${n % 2}${padding}`,
    }));
    const transcript = home.write(written, { isOld });
    const turns = home.turns();
    expect(transcript.bytes).toBeGreaterThan(600_000);
    expect(new Set(turns.map(({ generation_id }) => generation_id)).size).toBe(40);
    expect(readTurn(transcript).turn).toEqual(turns.at(-1));
    for (const turn of turns.filter((_, n) => n % 4 === 1))
      expect(readTurn(transcript, { generationId: turn.generation_id }).turn).toEqual(turn);
    expect(readTurn(transcript, { generationId: "not yet written" })).toMatchObject({ turn: null, problem: null });
    if (isCursor) return;
    expect(readTurn(transcript, { at: Date.parse(turns[25].ended_at) + 5 }).turn).toEqual(turns[25]);
    expect([...readTurnsSince(transcript, Date.parse(turns[25].ended_at))]).toEqual(turns.slice(25));
  });

  it("keeps the ids and reports nothing wrong, wherever the file is cut off", () => {
    const home = homeOf(agent);
    const transcript = home.write([WORK, turnNumber(2)], { isOld });
    const whole = readFileSync(transcript.path);
    const ids = home.turns().map(({ generation_id }) => generation_id);
    for (let length = 400; length < whole.length; length += 431) {
      writeFileSync(transcript.path, whole.subarray(0, length));
      const found = [...readTurns(transcript)].map(({ generation_id }) => generation_id);
      expect(found).toEqual(ids.slice(0, found.length));
      expect(drain(transcript)).toMatchObject({ problem: null, unknownRecords: 0 });
    }
  });

  it("reports a file in another format", () => {
    const home = homeOf(agent);
    const { path } = home.write([], { isOld });
    if (path.endsWith(".json")) writeFileSync(path, "{");
    appendFileSync(path, '{"kind":"utterance","version":"9.0.0"}\nplain text\n');
    const agentVersion = { "claude-code": "9.0.0", codex: isOld ? "0.123.0" : "0.177.3" }[agent] ?? null;
    expect(home.reports()).toMatchObject([{ problem: "not_understood", agentVersion }]);
  });

  it("survives any values in any fields, in any order", async () => {
    const transcript = homeOf(agent).write([WORK, turnNumber(2, { end: "aborted" })], { isOld });
    const text = readFileSync(transcript.path, "utf8");
    const records = transcript.path.endsWith(".json")
      ? JSON.parse(text).messages
      : text.trim().split("\n").map(JSON.parse);
    const odd = fc.oneof(
      fc.jsonValue({ maxDepth: 2 }),
      fc.constantFrom({ toString: 1 }, [null], "", -1, 1e308, "+275760-09-13T00:00:00Z"),
    );
    const changes = fc.array(fc.tuple(fc.nat(600), odd), { maxLength: 60, size: "max" });
    const source = { conversationId: "c", fileId: "c", cwd: CWD, isOver: false };
    const order = fc.oneof(fc.constant(records), fc.shuffledSubarray(records));
    const property = fc.property(order, changes, fc.boolean(), fc.boolean(), (chosen, list, isPartial, isSubagent) => {
      const replacements = new Map(list);
      let place = 0;
      const damaged = JSON.parse(JSON.stringify(chosen), (key, value) =>
        replacements.has(++place) && !/^\d*$/.test(key) ? replacements.get(place) : value,
      );
      // The reader itself, since reading a file would turn an exception into a report.
      for (const turn of transcript.format.read(
        damaged,
        { ...source, isPartial, isSubagent },
        { agentVersion: null, unknownRecords: 0 },
      )) {
        expect(turn.generation_id).toMatch(/^.{1,256}$/s);
        expect(Object.values(turn.usage ?? {}).every((count) => count === null || Number.isSafeInteger(count))).toBe(
          true,
        );
        expect(turn.messages.every(({ iteration }) => iteration < turn.iterations.length)).toBe(true);
      }
    });
    await fc.assert(property, { seed: 13, numRuns: 150 });
  });

  it("survives any bytes in the file", async () => {
    const transcript = homeOf(agent).write([WORK], { isOld });
    const whole = readFileSync(transcript.path);
    const noise = fc.oneof(
      fc.uint8Array(),
      fc.constantFrom("\n", '"', "\\", "}]", "[".repeat(20_000)).map(Buffer.from),
    );
    const property = fc.property(fc.nat(whole.length), fc.nat(2000), noise, (at, lost, bytes) => {
      writeFileSync(transcript.path, Buffer.concat([whole.subarray(0, at), bytes, whole.subarray(at + lost)]));
      expect([null, "not_understood"]).toContain(readTurn(transcript).problem);
    });
    await fc.assert(property, { seed: 13, numRuns: 60 });
  });
});

it.each(FORMATS.slice(0, 4))(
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
    const [turn, ...others] = home.turns();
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
